// One modal question at a time.

import { $, element } from "../dom.js";
import { handler } from "../feedback.js";
import { tell } from "../voice.js";
import { t } from "../words.js";

const DOUBLE_TAP_MS = 500;

/**
 * Shows `content` and runs `action` when the user confirms. A failure is shown in the dialog, which stays open. An action
 * that has begun can't be called back, so Cancel waits for it. Resolves, once the dialog has closed and the action has
 * ended, to whether it was done.
 */
export async function ask({ title, text, content = [], confirm, danger = false, action }) {
  const [announcer, openedAt] = [$("announcer"), performance.now()];
  let working = null;
  let done = false;
  const act = handler(async () => {
    await action();
    done = true;
    dialog.close();
  });
  const submit = async (event) => {
    const acting = act(event);
    if (working) return;
    cancel.ariaDisabled = "true";
    await (working = acting);
    working = cancel.ariaDisabled = null;
  };
  const dismiss = (event) => {
    event.preventDefault();
    if (working) tell(t("Still working."));
    else dialog.close();
  };
  const cancel = element("button", { type: "button", autofocus: danger, onclick: dismiss }, t("Cancel"));
  const dialog = element(
    "dialog",
    { "aria-labelledby": "dialog-title", oncancel: (event) => event.target === dialog && dismiss(event) },
    element(
      "form",
      { className: "stack", onsubmit: submit },
      element("h2", { id: "dialog-title" }, title),
      text && element("p", { id: "dialog-text" }, text),
      ...content,
      element("p", { className: "problem", role: "alert", "aria-live": "off" }),
      element(
        "div",
        { className: "row fill" },
        element("button", { className: danger ? "danger" : "primary" }, confirm),
        cancel,
      ),
    ),
    announcer, // A screen reader ignores all that is outside a modal dialog.
  );
  const ignoreSecondTap = (event) => {
    if (event.detail < 2 || performance.now() - openedAt > DOUBLE_TAP_MS) return;
    event.preventDefault();
    event.stopPropagation();
  };
  dialog.addEventListener("click", ignoreSecondTap, { capture: true });
  if (text) dialog.setAttribute("aria-describedby", "dialog-text");
  announcer.replaceChildren();
  document.body.append(dialog);
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  announcer.replaceChildren();
  document.querySelector("main").append(announcer);
  dialog.remove();
  await working;
  return done;
}
