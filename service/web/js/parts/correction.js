// Putting a wrong answer right.

import { form, LEARNING_MS, mine, write } from "../api.js";
import { element } from "../dom.js";
import { notify } from "../feedback.js";
import { describe, sightings } from "../live/guidance.js";
import { t } from "../words.js";
import { ask } from "./dialog.js";
import { marker } from "./marker.js";

/** Asks what `picture` really shows, and saves that. Resolves to whether it did. */
export async function correct(picture, answer, target, things) {
  const named = sightings(answer, target);
  const choice = element(
    "select",
    { autofocus: true, required: true },
    element("option", { value: "" }, t("Choose")),
    ...named.map(({ id, name }) => element("option", { value: `wrong_id ${id}` }, t("Not {name}", { name }))),
    ...things.map(({ id, name }) => element("option", { value: `object_id ${id}` }, name)),
    element("option", { value: "wrong_id " }, t("None of my things")),
  );
  const mark = marker(picture);
  const marking = element(
    "div",
    { className: "stack" },
    ...mark.content,
    element("p", { className: "quiet" }, t("If the picture shows several things, you can mark the one you mean.")),
  );
  const saved = await ask({
    title: t("What is it really?"),
    text: t("The answer was: {words}.", { words: describe(answer, target) }),
    content: [element("label", {}, t("This is"), choice), marking],
    confirm: t("Save the correction"),
    action() {
      const fields = [choice.value.split(" "), ["box", mark.box()]];
      const options = { action: JSON.stringify([picture.size, fields]), patience: LEARNING_MS };
      return write("POST", mine("corrections"), form([["file", picture], ...fields]), options);
    },
  });
  if (saved) notify(t("Correction saved."));
  return saved;
}
