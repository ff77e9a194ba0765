// What to tell someone who is recording, from the service's guidance. It touches neither the page nor the clock.

import { t } from "../words.js";

const GOOD_MS = 5000; // Of frames that are good to teach from, before a recording is complete.
const SIDES = 4;
const SETTLE_MS = 500; // A trembling hand is not worth a word.
const GAP_MS = 1800;
const AGAIN_MS = 6000; // Silence would leave the user wondering.
const LONGEST_STEP_MS = 700; // Time in which the service said nothing is not known to be good.
const ASIDE = 0.24; // From the centre, as a fraction of the frame.

const WORDS = { nothing_in_view: t("Nothing in view"), too_dark: t("Too dark"), blurred: t("Slower") };
const FRAMING = { too_far: t("Closer"), cut_off: t("Draw back") };

function side(box) {
  if (!box) return null;
  const [across, down] = [box.x + box.width / 2 - 0.5, box.y + box.height / 2 - 0.5];
  if (Math.max(Math.abs(across), Math.abs(down)) < ASIDE) return null;
  if (Math.abs(across) > Math.abs(down)) return across < 0 ? t("Left") : t("Right");
  return down < 0 ? t("Up") : t("Down");
}

export class Coaching {
  #goodMs = 0;
  #sides = 0;
  #last = null;
  #pending = null;
  #said = { words: null, at: -Infinity };

  /** Returns `{ words, good, progress }`. `words` is null if there is nothing new to say, and `progress` ends at 1. */
  hear({ box, advice: [fault], sides, enough }, now) {
    const good = !fault;
    if (good && this.#last?.good) this.#goodMs += Math.min(now - this.#last.at, LONGEST_STEP_MS);
    this.#last = { good, at: now };
    this.#sides = Math.max(this.#sides, enough ? SIDES : Math.min(sides, SIDES - 1));
    const progress = (Math.min(1, this.#goodMs / GOOD_MS) + this.#sides / SIDES) / 2;

    const fine = this.#sides < SIDES ? t("Good, now another side") : t("Good, keep moving");
    const words = WORDS[fault?.code] ?? side(box) ?? (fault ? (FRAMING[fault.code] ?? t(fault.message)) : fine);
    if (words !== this.#pending?.words) this.#pending = { words, since: now };
    const due = now - this.#said.at >= (words === this.#said.words ? AGAIN_MS : GAP_MS);
    if (!due || now - this.#pending.since < SETTLE_MS) return { words: null, good, progress };
    this.#said = { words, at: now };
    return { words, good, progress };
  }
}
