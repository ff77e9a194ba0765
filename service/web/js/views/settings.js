// Sound, the user's data, and for the operator the choice of user.

import { call, form, mine } from "../api.js";
import { $, element, takeFiles } from "../dom.js";
import { handler, notify, say, withProgress } from "../feedback.js";
import { ask } from "../parts/dialog.js";
import { hideLink, listLinks } from "../parts/sharing.js";
import { preferences, session, signOut } from "../session.js";

for (const input of document.querySelectorAll("[data-preference]")) {
  const name = input.dataset.preference;
  const property = input.type === "checkbox" ? "checked" : "valueAsNumber";
  input[property] = preferences[name];
  input.onchange = () => {
    preferences[name] = input[property];
    if (name === "rate") say("keys, left, low");
  };
}

$("switch-user").onsubmit = handler(async () => {
  const user = $("user").value.trim();
  await call("GET", `users/${encodeURIComponent(user)}/objects`); // The server judges the name.
  session.user = user;
  dispatchEvent(new Event("userchanged"));
  notify(`Now using ${user}.`);
});

$("export").onclick = handler(async () => {
  notify("Exporting.");
  const href = URL.createObjectURL(await call("GET", mine("export")));
  element("a", { href, download: `whatsit-${session.user}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  notify("The export is in your downloads.");
});

$("import").onchange = handler(async () => {
  const [file] = takeFiles($("import"));
  if (!file) return;
  const upload = (onProgress) => call("POST", mine("import"), form([["file", file]]), { onProgress });
  await withProgress($("import-progress"), "Learning", upload);
  notify("Imported. It is all under My things.");
});

$("delete-user").onclick = handler(async () => {
  const deleted = await ask({
    title: `Delete all data of ${session.user}?`,
    text: "Every thing, example, correction and sign-in link of this user is deleted. This can't be undone.",
    confirm: "Delete everything",
    danger: true,
    action: () => call("DELETE", mine()),
  });
  if (!deleted) return;
  if (session.operator) dispatchEvent(new Event("userchanged"));
  else signOut();
  notify("Everything was deleted.");
});

$("sign-out").onclick = () => signOut();

export async function enter() {
  for (const card of document.querySelectorAll("[data-operator]")) card.hidden = !session.operator;
  if (!session.operator) return;
  $("user").value = session.user;
  const [{ users }] = await Promise.all([call("GET", "users"), listLinks()]);
  $("users").replaceChildren(...users.map(({ id }) => new Option(id)));
}

export const leave = hideLink;
