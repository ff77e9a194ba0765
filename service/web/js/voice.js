// The page's one voice: the device's own or, failing that, the user's screen reader.

import { $, element } from "./dom.js";
import { preferences } from "./session.js";
import { language, locale } from "./words.js";

export const LETTER_MS = 60; // About how long a letter takes to say.
const AFTER_CANCEL_MS = 120; // Before Safari 27, a phrase that follows `cancel()` at once can be lost.
const AFTER_FOCUS_MS = 250; // A screen reader drops what it was saying when the focus moves.
const FASTEST = 2.5;
const NOVELTY = /eloquence|speech\.synthesis\.voice/; // Apple lists bells and whispers among its voices.

let waiting = []; // Phrases that have not been handed on: { text, cutsIn }.
let timer;
let uttering = new Set();
let tellingUntil = 0;
let focusedAt = -Infinity;
let cancelledAt = -Infinity;

function chooseVoice() {
  if (!preferences.speech || navigator.userActivation?.hasBeenActive === false) return null; // It would stay silent.
  const all = window.speechSynthesis?.getVoices() ?? [];
  const tag = (voice) => voice.lang.replace("_", "-");
  const oneDefault = all.some((voice) => !voice.default); // WebKit calls every voice the default.
  const merit = (voice) =>
    4 * (oneDefault && Boolean(voice.default)) + 2 * !NOVELTY.test(voice.voiceURI) + (tag(voice) === locale());
  // Some voices send their text to a server, and a thing's name is private.
  const usable = all.filter((voice) => voice.localService && tag(voice).split("-")[0] === language);
  return usable.sort((one, other) => merit(other) - merit(one))[0];
}

/** WebKit reaches its top speed at 2, so the faster settings are spread out below that. */
function rate() {
  const wanted = preferences.rate;
  return navigator.vendor.startsWith("Apple") && wanted > 1 ? 1 + (wanted - 1) / (FASTEST - 1) : wanted;
}

function toScreenReader({ text, cutsIn }) {
  $("announcer")[cutsIn ? "replaceChildren" : "append"](element("div", {}, text));
}

function toDevice(phrase, voice) {
  const utterance = new SpeechSynthesisUtterance(phrase.text);
  Object.assign(utterance, { voice, lang: voice.lang, rate: rate() });
  utterance.onend = () => uttering.delete(utterance);
  utterance.onerror = () => uttering.delete(utterance) && toScreenReader(phrase); // Unless the page itself cut it off.
  uttering.add(utterance);
  speechSynthesis.speak(utterance);
}

function handOn() {
  const voice = chooseVoice();
  const due = voice ? cancelledAt + AFTER_CANCEL_MS : focusedAt + AFTER_FOCUS_MS;
  if (performance.now() < due) return (timer = setTimeout(handOn, due - performance.now()));
  for (const phrase of waiting.splice(0)) {
    if (voice) toDevice(phrase, voice);
    else toScreenReader(phrase);
  }
}

export const isTelling = () => performance.now() < tellingUntil;

/** Guidance that can't wait. It cuts off earlier guidance, and follows a message. */
export function say(text) {
  const cutsIn = !isTelling();
  if (cutsIn && uttering.size) {
    uttering = new Set();
    speechSynthesis.cancel();
    cancelledAt = performance.now();
  }
  if (cutsIn && chooseVoice()) waiting = [];
  waiting.push({ text, cutsIn });
  clearTimeout(timer);
  timer = setTimeout(handOn); // The caller may be about to move the focus.
}

/** A message that is heard to its end, unless the user presses something. */
export function tell(text) {
  say(text);
  tellingUntil = Math.max(tellingUntil, performance.now()) + LETTER_MS * text.length;
}

let unlocked = false;

function pressed() {
  tellingUntil = 0;
  const voice = !unlocked && chooseVoice();
  if (!voice) return;
  unlocked = true; // An iPhone speaks only once it has spoken during a press.
  speechSynthesis.speak(Object.assign(new SpeechSynthesisUtterance(""), { voice }));
}

addEventListener("click", pressed, { capture: true });
addEventListener("focusin", () => (focusedAt = performance.now()));
window.speechSynthesis?.getVoices(); // Browsers start to load their voices when first asked.
