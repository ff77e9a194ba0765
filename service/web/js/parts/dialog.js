// One modal question at a time.

import { element } from "../dom.js";
import { handler } from "../feedback.js";

/**
 * Shows `content` and runs `action` when the user confirms. A failure is shown in the dialog, which stays open.
 * Resolves, once it has closed and the focus is back, to whether the action was done.
 */
export function ask({ title, text, content = [], confirm, danger = false, action }) {
  const problem = element("p", { className: "problem", role: "alert" });
  const cancel = element("button", { type: "button", autofocus: danger, onclick: () => dialog.close() }, "Cancel");
  const submit = handler(async () => {
    await action();
    dialog.close("done");
  }, problem);
  const dialog = element(
    "dialog",
    { "aria-labelledby": "dialog-title" },
    element(
      "form",
      { className: "stack", onsubmit: submit },
      element("h2", { id: "dialog-title" }, title),
      text && element("p", { id: "dialog-text" }, text),
      ...content,
      problem,
      element(
        "div",
        { className: "row fill" },
        element("button", { className: danger ? "danger" : "primary" }, confirm),
        cancel,
      ),
    ),
  );
  if (text) dialog.setAttribute("aria-describedby", "dialog-text");
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "done");
    };
  });
}
