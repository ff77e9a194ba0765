// What to say and how to beep, from a stream of answers. It touches neither the page nor the clock.

import { LETTER_MS } from "../voice.js";
import { ago, t } from "../words.js";

const CENTRE = 0.13; // Half the width of the zone that counts as the centre, as a fraction of the frame.
const STICKY = 0.03; // A word holds this far past its boundary, so that a trembling hand doesn't flip it.
const CLOSE = 0.55; // A box this long, as a fraction of the frame, is within reach.
const SETTLE_MS = 250; // A new place must last this long to be worth saying.
const GAP_MS = 1200; // The least time between phrases. A long name gets longer, or its place would be cut off.
const SURE = 0.7; // A thing that is present with less confidence is only probably there.
const LOST_MS = 1000; // For a glimpse, of which the service sends no events.
const ADVICE_MS = 2000; // Every sweep blurs some frames. Only lasting trouble is worth saying.

const SHORT_ADVICE = { too_dark: t("Too dark"), blurred: t("Blurred, move slowly") };

const HINTS = {
  move_closer: t("move closer"),
  hold_still: t("hold still"),
  show_label: t("show the label"),
  turn_it: t("turn it"),
};
const SIDES = { left: t("left"), right: t("right"), high: t("high"), low: t("low") };
const PLACES = { ...SIDES, centre: t("centre"), close: t("close"), "in view": t("in view") };

export const placeWords = (where) => where.map((word) => PLACES[word]).join(", ");

/** The candidates that are present or possible, of those that the user is looking for. */
export const sightings = (answer, target) =>
  answer.candidates.filter(({ id, present, possible }) => (present || possible) && (!target || id === target.id));

function named({ name, present, confidence }) {
  if (!present) return t("possibly {name}", { name });
  return confidence < SURE ? t("probably {name}", { name }) : name;
}

const phrase = (one, where) => [named(one), placeWords(where), !one.present && HINTS[one.hint]].filter(Boolean).join(", ");

const nothing = (target) => (target ? t("{name}, not in view", target) : t("Nothing of yours in view"));

const offset = (box) => [box.x + box.width / 2 - 0.5, box.y + box.height / 2 - 0.5];

/** Where a box is, as words such as `["left", "low"]`. `before` is the last place. */
export function place(box, before = []) {
  if (!box) return ["in view"];
  const beyond = (word, value, limit) => {
    const slack = before.includes(word) ? -STICKY : before.length ? STICKY : 0;
    return value > limit + slack ? [word] : [];
  };
  const [across, down] = offset(box);
  const words = [
    ...beyond("left", -across, CENTRE),
    ...beyond("right", across, CENTRE),
    ...beyond("high", -down, CENTRE),
    ...beyond("low", down, CENTRE),
  ];
  return words.length ? words : ["centre", ...beyond("close", Math.max(box.width, box.height), CLOSE)];
}

/**
 * The beep for a box: faster and higher toward the centre, and in the ear on the thing's side. A thing that is only
 * possibly there gets a buzz, lower than any beep for one that is present.
 */
export function beepFor(box, present) {
  const [across, down] = box ? offset(box) : [0, 0];
  const nearness = box ? 1 - Math.min(1, Math.hypot(across, down) / 0.6) : 0.5;
  const [lowest, wave] = present ? [440, "sine"] : [196, "sawtooth"];
  return { intervalMs: 900 * (110 / 900) ** nearness, pitch: lowest * 2 ** nearness, pan: 2 * across, wave };
}

const adviceOf = ({ advice: [first] }) => first && (SHORT_ADVICE[first.code] ?? t(first.message));

/** One answer in full, for a photo or for "say again". `target` is the thing being sought, if any. */
export function describe(answer, target) {
  const seen = sightings(answer, target);
  if (seen.length) return seen.map((one) => phrase(one, place(one.box))).join(". ");
  return adviceOf(answer) ?? nothing(target);
}

export const lastSeen = ({ last_seen: seen }) =>
  seen && t("last seen in the {place}, {ago}", { place: seen.place, ago: ago(seen.at) });

/** What was read from a picture. */
export function readAloud({ text, codes, advice: [first] }) {
  if (!text.length) return first?.message ?? (codes.length ? t("Only a barcode is in view") : t("No print in view"));
  return [...text, first?.message].filter(Boolean).join(". ");
}

/** Decides when a stream's answers are worth a word. Make a new one when the target or the camera changes. */
export class Guide {
  caption = null; // All that it has named and that is still in view.
  #target;
  #inView = new Map(); // From id to the last sighting: { name, present, confidence, hint, place, at }.
  #appeared = new Set(); // The ids that the service has not yet called gone.
  #lastPlace = [];
  #troubleSince = null;
  #pending = null;
  #said = { state: null, sure: [], possible: [], until: -Infinity };

  constructor(target = null) {
    this.#target = target;
  }

  /** Returns the words to speak, or null if nothing has changed. `now` is in milliseconds. */
  hear(answer, now) {
    this.#track(answer, now);
    const ids = [...this.#inView.keys()].sort();
    const sure = ids.filter((id) => this.#inView.get(id).present);
    const possible = ids.filter((id) => !sure.includes(id));
    const state = ids.length ? this.#stateInView(sure, possible) : this.#stateWithout(answer, now);
    if (state !== this.#pending?.state) this.#pending = { state, since: now };
    if (state === this.#said.state) return null;

    // The first sure sight of a thing is told at once: in a sweep it will soon be out of the frame again.
    const firstSight = sure.length > 0 && this.#said.sure.length === 0;
    if (!firstSight && (now - this.#pending.since < SETTLE_MS || now < this.#said.until)) return null;

    const words = this.#words(state, sure, possible);
    const all = ids.map((id) => (sure.includes(id) ? named(this.#inView.get(id)) : this.#phrase(id)));
    this.caption = this.#target || !ids.length ? words : all.join(", ");
    const until = words ? now + Math.max(GAP_MS, LETTER_MS * words.length) : this.#said.until;
    this.#said = { state, sure, possible, until };
    return words;
  }

  /** Takes an answer's events. Call it for the answers that it doesn't hear, too. */
  note({ events = [] }) {
    for (const { type, id } of events) {
      if (type === "appeared") this.#appeared.add(id);
      else if (this.#appeared.delete(id)) this.#inView.delete(id);
    }
  }

  #track(answer, now) {
    this.note(answer);
    for (const [id, { present, at }] of this.#inView) {
      if (present && this.#appeared.has(id)) continue;
      if (now - at > (present || this.#said.possible.includes(id) ? LOST_MS : SETTLE_MS / 2)) this.#inView.delete(id);
    }
    for (const { id, name, present, confidence, hint, box } of sightings(answer, this.#target)) {
      const before = this.#inView.get(id);
      if (before?.present && !present) continue; // A moment's doubt is no more worth saying than a missed frame.
      this.#lastPlace = place(box, before?.place);
      this.#inView.set(id, { name, present, confidence, hint, place: this.#lastPlace, at: now });
    }
    this.#troubleSince = answer.advice.length ? (this.#troubleSince ?? now) : null;
  }

  #phrase(id) {
    const sighting = this.#inView.get(id);
    return phrase(sighting, sighting.place);
  }

  #stateInView(sure, possible) {
    const sought = this.#inView.get(this.#target?.id);
    return JSON.stringify([sure, possible, sought?.place, sought?.hint]);
  }

  #stateWithout(answer, now) {
    if (this.#troubleSince !== null && now - this.#troubleSince >= ADVICE_MS) return adviceOf(answer);
    return nothing(this.#target);
  }

  #words(state, sure, possible) {
    const inView = sure.length + possible.length > 0;
    if (inView && this.#target) return this.#phrase(this.#target.id);
    if (inView) {
      const names = sure.filter((id) => !this.#said.sure.includes(id)).map((id) => named(this.#inView.get(id)));
      const guesses = possible.filter((id) => !this.#said.possible.includes(id)).map((id) => this.#phrase(id));
      return [names.join(", "), ...guesses].filter(Boolean).join(". ") || null;
    }
    if (this.#target && this.#said.sure.length) {
      const side = this.#lastPlace.filter((word) => word in SIDES);
      if (side.length) return t("{name}, lost, was {place}", { name: this.#target.name, place: placeWords(side) });
    }
    return state;
  }
}
