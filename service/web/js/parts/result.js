// What teaching has just learnt, with the means to overrule it.

import { LEARNING_MS, mine, read, thisView, write } from "../api.js";
import { $, element, rowButton } from "../dom.js";
import { handler, notify } from "../feedback.js";
import { tell } from "../voice.js";
import { t } from "../words.js";
import * as lesson from "./lesson.js";

const among = (thing, ids) => thing.examples.filter(({ id }) => ids.includes(id));

function title(thing, ids) {
  const examples = among(thing, ids);
  const learnt = examples.length ? examples.some(({ used }) => used) : lesson.isLearnt(thing);
  return learnt ? t("Learnt {name}", thing) : t("Learnt nothing new of {name}", thing);
}

/** All that the card shows of the examples with these ids. */
export function resultWords(thing, ids) {
  const advice = new Set([thing, ...among(thing, ids)].flatMap((part) => part.advice.map(({ message }) => message)));
  return [`${title(thing, ids)}.`, `${lesson.verdict(thing)}.`, lesson.labelWords(thing), ...advice]
    .filter(Boolean)
    .join(" ");
}

/** `again(thing, discarded)` readies the form for that thing. */
export function showResult(thing, ids, again, outcome = null) {
  const view = thisView();
  const changed = (after, words) => (view.aborted ? notify(words) : showResult(after, ids, again, words));

  /** A thing goes with its only example. */
  async function discard(example) {
    const route = mine("objects", thing.id);
    if (thing.examples.length > 1) {
      await write("DELETE", lesson.exampleRoute(thing, example), null, { patience: LEARNING_MS });
      return changed(view.aborted || (await read(route)), t("Discarded."));
    }
    await write("DELETE", route);
    if (!view.aborted) {
      hideResult();
      again(thing, true);
    }
    notify(t("Discarded. Record {name} again.", thing));
  }

  const controls = (example, name) => [
    lesson.useButton(thing, example, name, changed),
    rowButton(t("Discard"), t("Discard {name}", { name }), handler(() => discard(example))),
  ];
  const heading = element("h2", { tabIndex: -1 }, title(thing, ids));
  const actions = element(
    "div",
    { className: "row" },
    lesson.isLearnt(thing) && lesson.findButton(thing, t("Let's try it"), t("Let's try it: {name}", thing), "try"),
    rowButton(t("Add examples"), t("Add examples of {name}", thing), () => again(thing, false)),
  );
  const parts = [heading, lesson.badge(thing), lesson.labelNote(thing), lesson.adviceList(thing.advice)];
  $("taught").replaceChildren(...parts.filter(Boolean), lesson.exampleList(thing, among(thing, ids), controls), actions);
  $("taught").hidden = false;
  heading.focus({ preventScroll: true });
  $("taught").scrollIntoView({ block: "nearest" });
  if (outcome) notify(outcome);
  else tell(resultWords(thing, ids));
}

export function hideResult() {
  $("taught").hidden = true;
  $("taught").replaceChildren();
}
