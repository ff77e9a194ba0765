// A user's devices: a pairing code for a new one, and signing out a lost one.

import { mine, read, thisView, write } from "../api.js";
import { $, element, rowButton, showBlob } from "../dom.js";
import { handler, notify } from "../feedback.js";
import { Problem } from "../problems.js";
import { session } from "../session.js";
import { tell } from "../voice.js";
import { t, when } from "../words.js";
import { ask } from "./dialog.js";

function deviceRow({ id, label, created_at, expires_at, current }) {
  const name = t("{device}, signed in {time}", { device: label || t("A device"), time: when(created_at) });
  const revoke = handler(async () => {
    const view = thisView();
    const revoked = await ask({
      title: t("Sign out {name}?", { name }),
      text: t("It can't open these things again without a new code."),
      confirm: t("Sign out"),
      danger: true,
      action: () => write("DELETE", mine("tokens", id)),
    });
    if (!revoked) return;
    if (!view.aborted) $("share-heading").focus();
    notify(t("The device is signed out."));
    if (!view.aborted) await listDevices();
  });
  const notes = [expires_at && t("A guest until {time}.", { time: when(expires_at) }), current && t("This is the one in use.")];
  const text = element("span", {}, [`${name}.`, ...notes].filter(Boolean).join(" "));
  return element("li", {}, text, rowButton(t("Sign out"), t("Sign out {name}", { name }), revoke, "danger"));
}

/** Resolves to whether this sign-in may manage devices, which a guest's may not. */
export async function listDevices() {
  const reply = await read(mine("tokens")).catch((error) => (error.facts?.status === 403 ? null : Promise.reject(error)));
  $("share-heading").textContent = t("Sign in a phone as {user}", session);
  $("tokens").replaceChildren(...(reply?.tokens ?? []).map(deviceRow));
  $("devices").hidden = !reply;
  return Boolean(reply);
}

export function hideDevices() {
  $("devices").hidden = $("shared").hidden = true;
  $("shared-link").value = $("share-label").value = $("shared-words").textContent = "";
  $("shared-code").removeAttribute("src");
}

function warningFor({ protocol, hostname }) {
  if (/^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/.test(hostname)) {
    return t("This link works on this computer only. A phone needs an https address.");
  }
  return protocol === "https:" ? "" : t("A phone can't use its camera at this address. It needs an https address.");
}

$("share-address").value = location.origin + location.pathname;

$("share").onsubmit = handler(async () => {
  const [address, typed, view] = [$("share-address").value.trim(), $("user").value.trim(), thisView()];
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    throw new Problem(t("The address must start with https://."));
  }
  if (session.operator && typed !== session.user) {
    throw new Problem(t("The code would be for {user}. To make one for {typed}, press Switch user first.", { ...session, typed }));
  }
  const wanted = { expires_in: Number($("share-expiry").value) || null, label: $("share-label").value.trim() || null };
  const { code, user } = await write("POST", mine("codes"), wanted);
  const link = new URL(address);
  link.hash = new URLSearchParams({ code, user }); // A browser sends the fragment to no server.
  await showBlob($("shared-code"), await read("qr", { body: { text: link.href }, signal: view }));
  view.throwIfAborted();
  const words = (digits) => t("The code for {user} is {digits}. It works once, within ten minutes.", { user, digits });
  $("shared-words").textContent = words(code);
  $("shared-link").value = link.href;
  $("shared-warning").textContent = warningFor(link);
  $("shared-warning").hidden = !warningFor(link);
  $("shared").hidden = false;
  $("shared-say").onclick = () => tell(words(code.split("-").map((group) => [...group].join(" ")).join(", ")));
  $("shared-say").focus({ preventScroll: true });
  $("shared").scrollIntoView({ block: "nearest" });
  $("shared-say").onclick();
  if (warningFor(link)) tell(warningFor(link));
});

$("shared-copy").onclick = handler(async () => {
  $("shared-link").select();
  if (!navigator.clipboard) throw new Problem(t("This page may not use the clipboard. The link is selected: copy it."));
  await navigator.clipboard.writeText($("shared-link").value);
  notify(t("Link copied."));
});
