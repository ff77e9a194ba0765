// Putting a wrong answer right.

import { call, form, mine } from "../api.js";
import { element } from "../dom.js";
import { notify } from "../feedback.js";
import { describe } from "../live/guidance.js";
import { ask } from "./dialog.js";
import { marker } from "./marker.js";

/** Asks what `picture` really shows, and saves that. Resolves to whether it did. */
export async function correct(picture, answer, things) {
  const named = answer.candidates.filter(({ present, possible }) => present || possible);
  const choice = element(
    "select",
    { autofocus: true, required: true },
    element("option", { value: "" }, "Choose"),
    ...named.map(({ id, name }) => element("option", { value: `wrong_id ${id}` }, `Not ${name}`)),
    ...things.map(({ id, name }) => element("option", { value: `object_id ${id}` }, name)),
    element("option", { value: "wrong_id " }, "None of my things"),
  );
  const mark = marker(picture);
  const marking = element(
    "div",
    { className: "stack" },
    ...mark.content,
    element("p", { className: "quiet" }, "If the picture shows several things, you can mark the one you mean."),
  );
  const saved = await ask({
    title: "What is it really?",
    text: named.length ? `Whatsit saw: ${describe(answer, null)}.` : "Whatsit saw none of your things.",
    content: [element("label", {}, "This is", choice), marking],
    confirm: "Save the correction",
    action: () =>
      call("POST", mine("corrections"), form([["file", picture], choice.value.split(" "), ["box", mark.box()]])),
  });
  if (saved) notify("Correction saved.");
  return saved;
}
