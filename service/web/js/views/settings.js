// Language, sound, devices, the user's data, and for the operator the choice of user.

import { mine, read, write } from "../api.js";
import { $ } from "../dom.js";
import { discardMyDrafts } from "../drafts.js";
import { handler, notify } from "../feedback.js";
import { ask } from "../parts/dialog.js";
import { hideDevices, listDevices } from "../parts/sharing.js";
import "../parts/transfer.js";
import { preferences, session, setSession, signOut } from "../session.js";
import { say } from "../voice.js";
import { languages, t } from "../words.js";

const inputs = document.querySelectorAll("[data-preference]");
const property = (input) => (input.type === "checkbox" ? "checked" : "valueAsNumber");

for (const input of inputs) {
  input.onchange = () => {
    preferences[input.dataset.preference] = input[property(input)];
    if (input.dataset.preference === "rate") say(t("keys, left, low"));
  };
}

for (const [code, name] of Object.entries(languages)) {
  $("language").append(Object.assign(new Option(name, code), { lang: code }));
}

$("choose-language").onsubmit = (event) => {
  event.preventDefault();
  preferences.language = $("language").value;
  location.reload();
};

$("switch-user").onsubmit = handler(async () => {
  const user = $("user").value.trim();
  await read(`users/${encodeURIComponent(user)}/corrections`); // The server judges the name.
  setSession({ ...session, user });
});

$("delete-user").onclick = handler(async () => {
  const deleted = await ask({
    title: t("Delete all data of {user}?", session),
    text: t("Every thing, example and correction is deleted, and every device is signed out. This can't be undone."),
    confirm: t("Delete everything"),
    danger: true,
    action: () => write("DELETE", mine()),
  });
  if (!deleted) return;
  await discardMyDrafts();
  const detail = { notice: t("Everything was deleted.") };
  if (session.operator) setSession(session, detail);
  else signOut(detail);
});

$("forget-places").onclick = handler(async () => {
  await write("DELETE", mine("last_seen"));
  notify(t("Whatsit has forgotten where it saw your things."));
});

$("sign-out").onclick = () => signOut();

export async function enter() {
  for (const input of inputs) input[property(input)] = preferences[input.dataset.preference];
  $("language").value = preferences.language;
  $("switch-user").hidden = !session.operator;
  $("user").value = session.user;
  $("delete-user").hidden = !(await listDevices());
  if (session.operator) $("users").replaceChildren(...(await read("users")).users.map(({ id }) => new Option(id)));
}

export function leave() {
  hideDevices();
  $("users").replaceChildren();
}
