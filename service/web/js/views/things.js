// Everything that the user has taught: things, their examples, and corrections.

import { LEARNING_MS, listThings, mine, read, write } from "../api.js";
import { $, element, focusHeading, rowButton } from "../dom.js";
import { handler, notify } from "../feedback.js";
import { lastSeen } from "../live/guidance.js";
import { ask } from "../parts/dialog.js";
import {
  adviceList,
  badge,
  exampleList,
  exampleRoute,
  exampleWords,
  findButton,
  labelNote,
  thumbnail,
  useButton,
} from "../parts/lesson.js";
import { t, when } from "../words.js";

/** Leaves the focus on the thing if it is still there. The outcome is told even if the user has gone elsewhere. */
async function redraw(outcome, thing) {
  try {
    if ($("view-things").hidden) return;
    await enter();
    const heading = thing && $(`thing-${thing.id}`);
    if (heading) heading.focus();
    else focusHeading();
  } finally {
    notify(outcome);
  }
}

/** A handler that asks, changes something and redraws. */
const change = (question, outcome, thing) => handler(async () => (await ask(question)) && redraw(outcome, thing));

function removal(name, text, route) {
  const action = () => write("DELETE", route, null, { patience: LEARNING_MS });
  return { title: t("Delete {name}?", { name }), text, confirm: t("Delete"), danger: true, action };
}

function deleteButton(name, onclick, className) {
  return rowButton(t("Delete"), t("Delete {name}", { name }), onclick, className);
}

function thingCard(thing) {
  const route = mine("objects", thing.id);
  const name = element("input", { value: thing.name, required: true, dir: "auto", onfocus: () => name.select() });
  const renaming = {
    title: t("Rename {name}", thing),
    content: [element("label", {}, t("New name"), name)],
    confirm: t("Rename"),
    action: () => write("PATCH", route, { name: name.value }),
  };
  const deleting = removal(thing.name, t("Whatsit forgets it and all of its examples."), route);

  const controls = (example, label) => {
    const text = `${exampleWords(example)} ${t("Whatsit learns the thing again from the others.")}`;
    const question = removal(label, text, exampleRoute(thing, example));
    return [
      useButton(thing, example, label, (_, outcome) => redraw(outcome, thing)),
      thing.examples.length > 1 && deleteButton(label, change(question, t("Example deleted."), thing)),
    ];
  };

  return element(
    "li",
    { className: "card stack" },
    element(
      "div",
      { className: "row apart" },
      element("h2", { id: `thing-${thing.id}`, tabIndex: -1, dir: "auto" }, thing.name),
      badge(thing),
    ),
    element(
      "div",
      { className: "row" },
      findButton(thing, t("Find"), t("Find {name}", thing)),
      rowButton(t("Add examples"), t("Add examples of {name}", thing), () => (location.hash = `teach/${thing.id}`)),
      rowButton(t("Rename"), t("Rename {name}", thing), change(renaming, t("Renamed."), thing)),
      deleteButton(thing.name, change(deleting, t("Deleted {name}.", thing)), "danger"),
    ),
    thing.last_seen && element("p", { className: "sentence" }, lastSeen(thing)),
    labelNote(thing),
    adviceList(thing.advice),
    exampleList(thing, thing.examples, controls),
  );
}

function correctionRow(correction, index, things) {
  const thing = things.find(({ id }) => id === correction.object_id);
  const label = t("correction {number}", { number: index + 1 });
  const said = thing ? t("This is {name}", thing) : t("This is none of my things");
  const meaning = `${said}. ${when(correction.created_at)}.`;
  const question = removal(label, meaning, mine("corrections", correction.id));
  return element(
    "li",
    {},
    thumbnail(mine("corrections", correction.id, "thumbnail"), label),
    element("span", {}, meaning),
    deleteButton(label, change(question, t("Correction deleted."))),
  );
}

export async function enter() {
  const [things, { corrections }] = await Promise.all([listThings(), read(mine("corrections"))]);
  $("things").replaceChildren(...things.map(thingCard));
  $("things-empty").hidden = things.length > 0;
  $("corrections").replaceChildren(...corrections.map((one, index) => correctionRow(one, index, things)));
  $("corrections-card").hidden = corrections.length === 0;
}

export function leave() {
  $("things").replaceChildren();
  $("corrections").replaceChildren();
  $("corrections-card").hidden = $("things-empty").hidden = true;
}
