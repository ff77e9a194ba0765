// Telling the user what happened: on screen, through their screen reader, or in the device's voice.

import { Problem } from "./api.js";
import { $ } from "./dom.js";
import { preferences } from "./session.js";

let noticeTimer;

/** Says that something worked. */
export function notify(text) {
  $("notice").replaceChildren(text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(clearNotice, 6000);
}

export const clearNotice = () => $("notice").replaceChildren();

/** Shows what went wrong until the next action. An empty text clears it. */
export function complain(text, where = $("problem")) {
  where.textContent = text;
  if (text) where.scrollIntoView({ block: "nearest" });
}

export function explain(error) {
  if (error instanceof Problem) return error.message;
  console.error(error);
  return `Something went wrong on this page (${error.message}). Reload it and try again.`;
}

/**
 * Makes an event handler that shows its failure, and ignores presses while it runs. The button is marked busy and
 * not disabled, since disabling it would throw away a screen reader's place.
 */
export function handler(action, where) {
  let busy = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (busy) return;
    const button = event?.submitter ?? event?.currentTarget;
    busy = true;
    button?.setAttribute("aria-disabled", "true");
    complain("", where);
    try {
      await action(event);
    } catch (error) {
      complain(explain(error), where);
    } finally {
      busy = false;
      button?.removeAttribute("aria-disabled");
    }
  };
}

/** Runs `upload(onProgress)` with a progress bar, which reads `afterwards` once the last byte is sent. */
export async function withProgress(label, afterwards, upload) {
  const [text, bar] = label.children;
  text.textContent = "Uploading";
  bar.value = 0;
  label.hidden = false;
  notify("Uploading.");
  try {
    return await upload((fraction) => {
      bar.value = fraction;
      if (fraction < 1) return;
      text.textContent = afterwards;
      bar.removeAttribute("value");
    });
  } finally {
    label.hidden = true;
    clearNotice();
  }
}

// Some browsers' voices send their text to a server, and a thing's name is private.
function localVoice() {
  const voices = (window.speechSynthesis?.getVoices() ?? []).filter((voice) => voice.localService);
  const english = voices.filter((voice) => voice.lang.startsWith("en"));
  const own = english.filter((voice) => voice.lang.replace("_", "-") === navigator.language);
  return english.find((voice) => voice.default) ?? own[0] ?? english[0] ?? voices[0];
}

localVoice(); // Browsers start to load their voices when first asked.

/** Guidance that can't wait: it cuts off what was being said, and goes to one voice only. */
export function say(text) {
  const toScreenReader = () => $("announcer").replaceChildren(text);
  const voice = preferences.speech && localVoice();
  if (!voice) return toScreenReader();
  const utterance = new SpeechSynthesisUtterance(text);
  Object.assign(utterance, { voice, lang: voice.lang, rate: preferences.rate });
  utterance.onerror = ({ error }) => ["interrupted", "canceled"].includes(error) || toScreenReader();
  speechSynthesis.cancel();
  speechSynthesis.speak(utterance);
}
