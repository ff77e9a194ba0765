// Putting a wrong answer right.

import { call, form, mine } from "../api.js";
import { element } from "../dom.js";
import { notify } from "../feedback.js";
import { ask } from "./dialog.js";
import { marker } from "./marker.js";

/** Asks what `picture` really shows, and saves that. Resolves to whether it did. */
export async function correct(picture, answer, things) {
  const choice = element(
    "select",
    { autofocus: true },
    element("option", { value: "" }, "None of my things"),
    ...things.map(({ id, name }) => element("option", { value: id }, name)),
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
    text: answer.object === null ? "Whatsit saw none of your things." : `Whatsit said “${answer.object}”.`,
    content: [element("label", {}, "This is", choice), marking],
    confirm: "Save the correction",
    action: () =>
      call("POST", mine("corrections"), form([["file", picture], ["object_id", choice.value], ["box", mark.box()]])),
  });
  if (saved) notify("Correction saved.");
  return saved;
}
