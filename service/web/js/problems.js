// What went wrong, in words for the person who holds the phone. The service's own details are for programmers.

import { t } from "./words.js";

/** A failure whose message is meant for the user. */
export class Problem extends Error {
  /** `facts` are the service's problem document. `unsure` marks a write that may have been applied all the same. */
  constructor(message, facts = {}, unsure = false) {
    super(message);
    Object.assign(this, { facts, unsure });
  }
}

export const signedOut = () => t("This sign-in is not valid any more. Ask for a new code or link.");

function cause({ status, code, names = [] }) {
  switch (code) {
    case "invalid_code":
      return t("That code is wrong, used or expired. Ask for a new one.");
    case "too_many_guesses":
      return t("Too many wrong codes were tried. Wait a minute, and try again.");
    case "name_taken":
      return t("You already have a thing named {name}. Choose another name.", { name: names.join(", ") });
    case "invalid_name":
      return t("A name is one line of up to 200 characters.");
    case "invalid_user":
      return t("A user's name has up to 128 characters, and no slash.");
    case "last_example":
      return t("That is the thing's only example. Add another first, or delete the thing.");
    case "object_not_located":
      return t("Whatsit can't tell where that is in the picture. Take a closer picture of it alone.");
    case "audio_only":
      return t("It holds only audio. Choose a video or a photo.");
    case "blank_media":
      return t("It is blank. Uncover the lens, add light and record again.");
    case "unsupported_media":
      return t("It is not a video or a photo that Whatsit can read.");
    case "damaged_media":
    case "decoding_failed":
      return t("It is damaged or cut short.");
    case "not_a_photo":
    case "box_needs_photo":
      return t("That is a video. Choose a photo.");
    case "invalid_archive":
      return t("It is not a whole Whatsit export. Export it again.");
    case "idempotency_key_reused":
      return t("That was already sent. You will find it under My things.");
    case "user_not_found":
      return t("There is nothing to export yet.");
    case "frames_missing":
      return t("The server has lost the pictures of an example. Delete that example.");
    case "too_many_files":
      return t("That is too many files at once. Remove some, and teach them afterwards.");
    case "too_many_objects":
    case "too_many_examples":
    case "too_many_corrections":
    case "too_many_tokens":
    case "too_much_kept":
      return t("You have no room for more. Delete something first.");
  }
  if (status === 401) return signedOut();
  if (status === 403) return t("This sign-in isn't allowed to do that.");
  if (status === 404 || status === 410) return t("That has been deleted, perhaps on another device.");
  if (status === 408) return t("The connection is too slow. Try again on a better one.");
  if (status === 413) return t("It is too large. Choose a shorter video or a smaller file.");
  if (status === 429 || status === 503) return t("The server is busy. Try again in a moment.");
  if (status === 507) return t("The server is full, so nothing was changed. Tell the person who runs it.");
  return t("The server couldn't do that. Try again in a moment.");
}

export const refusal = (facts) => new Problem(cause(facts), facts, facts.status >= 500 && facts.status !== 507);

export function explain(error) {
  if (error instanceof Problem) return error.message;
  console.error(error);
  return t("Something went wrong on this page. Reload it and try again.");
}
