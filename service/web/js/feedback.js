// Telling the user what happened. Whatever a banner shows is also spoken.

import { isStale } from "./api.js";
import { $ } from "./dom.js";
import { explain, Problem } from "./problems.js";
import { tell } from "./voice.js";
import { t } from "./words.js";

let noticeTimer;

/** Says that something worked. */
export function notify(text) {
  $("notice").replaceChildren(text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(clearNotice, 6000);
  tell(text);
}

export const clearNotice = () => $("notice").replaceChildren();

/** Shows what went wrong until the next action, in the dialog if one is open. An empty text clears it. */
export function complain(text) {
  const where = document.querySelector("dialog[open] .problem") ?? $("problem");
  where.textContent = text;
  if (!text) return;
  where.scrollIntoView({ block: "nearest" });
  tell(text);
}

export const report = (error) => isStale(error) || complain(explain(error));

/**
 * Makes an event handler that reports its failure, and does nothing twice at once. The button is marked busy and not
 * disabled, since disabling it would throw away a screen reader's place.
 */
export function handler(action) {
  let busy = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (busy) return tell(t("Still working."));
    const button = event?.submitter ?? event?.currentTarget;
    busy = true;
    button?.setAttribute("aria-disabled", "true");
    complain("");
    try {
      await action(event);
    } catch (error) {
      report(error);
    } finally {
      busy = false;
      button?.removeAttribute("aria-disabled");
    }
  };
}

/**
 * Runs `upload({ signal, onProgress })` with a progress bar and a button. Until the last byte has gone, the button
 * cancels it. After that the server goes ahead, so the button only stops the waiting, and says so.
 */
export async function withProgress(panel, upload) {
  const [text, bar, button] = ["span", "progress", "button"].map((tag) => panel.querySelector(tag));
  const stopping = new AbortController();
  let sent = false;
  const onProgress = (fraction) => {
    bar.value = fraction;
    if (fraction < 1) return;
    sent = true;
    [text.textContent, button.textContent] = [t("Learning"), t("Stop waiting")];
    bar.removeAttribute("value");
    tell(t("Learning"));
  };
  button.onclick = () => {
    const words = sent ? t("It may have worked. Trying again won't do it twice.") : t("Cancelled. Nothing was changed.");
    stopping.abort(new Problem(words, { cancelled: !sent }, sent));
  };
  [text.textContent, button.textContent, bar.value, panel.hidden] = [t("Uploading"), t("Cancel"), 0, false];
  tell(t("Uploading"));
  try {
    return await upload({ signal: stopping.signal, onProgress });
  } finally {
    if (panel.contains(document.activeElement)) $(panel.dataset.after).focus();
    panel.hidden = true;
  }
}
