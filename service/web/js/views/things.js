// Everything that the user has taught: things, their examples, and corrections.

import { call, listThings, mine } from "../api.js";
import { $, element, focusHeading, rowButton } from "../dom.js";
import { handler, notify } from "../feedback.js";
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

/** Leaves the focus on the thing if it is still there. */
async function redraw(outcome, thing) {
  await enter();
  const heading = thing && $(`thing-${thing.id}`);
  if (heading) heading.focus();
  else focusHeading();
  notify(outcome);
}

/** A handler that asks, changes something and redraws. */
const change = (question, outcome, thing) => handler(async () => (await ask(question)) && redraw(outcome, thing));

function removal(title, text, route) {
  return { title, text, confirm: "Delete", danger: true, action: () => call("DELETE", route) };
}

function thingCard(thing) {
  const route = mine("objects", thing.id);
  const name = element("input", { value: thing.name, required: true, dir: "auto", onfocus: () => name.select() });
  const renaming = {
    title: `Rename ${thing.name}`,
    content: [element("label", {}, "New name", name)],
    confirm: "Rename",
    action: () => call("PATCH", route, { name: name.value }),
  };
  const deleting = removal(`Delete ${thing.name}?`, "Whatsit forgets it and all of its examples.", route);

  const controls = (example, label) => {
    const text = `${exampleWords(example)} Whatsit learns the thing again from the others.`;
    const question = removal(`Delete ${label}?`, text, exampleRoute(thing, example));
    return [
      useButton(thing, example, label, (_, outcome) => redraw(outcome, thing)),
      thing.examples.length > 1 && rowButton("Delete", label, change(question, "Example deleted.", thing)),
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
      findButton(thing),
      rowButton("Add examples", `of ${thing.name}`, () => (location.hash = `teach/${thing.id}`)),
      rowButton("Rename", thing.name, change(renaming, "Renamed.", thing)),
      rowButton("Delete", thing.name, change(deleting, `Deleted ${thing.name}.`), "danger"),
    ),
    labelNote(thing),
    adviceList(thing.advice),
    exampleList(thing, thing.examples, controls),
  );
}

function correctionRow(correction, index, things) {
  const thing = things.find(({ id }) => id === correction.object_id);
  const label = `correction ${index + 1}`;
  const meaning = thing ? `This is ${thing.name}` : "This is none of my things";
  const question = removal(`Delete ${label}?`, `It says: ${meaning}.`, mine("corrections", correction.id));
  return element(
    "li",
    {},
    thumbnail(mine("corrections", correction.id, "thumbnail"), label),
    element("span", {}, meaning),
    rowButton("Delete", label, change(question, "Correction deleted.")),
  );
}

export async function enter() {
  const [things, { corrections }] = await Promise.all([listThings(), call("GET", mine("corrections"))]);
  $("things").replaceChildren(...things.map(thingCard));
  $("things-empty").hidden = things.length > 0;
  $("corrections").replaceChildren(...corrections.map((one, index) => correctionRow(one, index, things)));
  $("corrections-card").hidden = corrections.length === 0;
}

export function leave() {
  $("things").replaceChildren();
  $("corrections-card").hidden = true;
}
