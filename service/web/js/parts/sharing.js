// The operator's sign-in links for other devices. Each holds one of the user's tokens.

import { call, mine, Problem } from "../api.js";
import { $, element, rowButton, showBlob } from "../dom.js";
import { handler, notify } from "../feedback.js";
import { session, signInLink } from "../session.js";
import { ask } from "./dialog.js";

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const when = (time) => dates.format(new Date(time));

function linkRow({ id, label: device, created_at, expires_at }) {
  const label = device ? `link for ${device}` : `link made ${when(created_at)}`;
  const revoke = handler(async () => {
    const revoked = await ask({
      title: `Revoke the ${label}?`,
      text: "Every device that signed in with it is signed out.",
      confirm: "Revoke",
      danger: true,
      action: () => call("DELETE", mine("tokens", id)),
    });
    if (!revoked) return;
    hideLink();
    await listLinks();
    $("share-address").focus();
    notify("Link revoked.");
  });
  const name = device ? `${device}, made` : "Made";
  const text = `${name} ${when(created_at)}${expires_at ? `, valid until ${when(expires_at)}` : ""}`;
  return element("li", {}, element("span", {}, text), rowButton("Revoke", label, revoke, "danger"));
}

export async function listLinks() {
  const { tokens } = await call("GET", mine("tokens"));
  $("tokens").replaceChildren(...tokens.map(linkRow));
}

export function hideLink() {
  $("shared").hidden = true;
  $("shared-link").value = "";
  $("shared-code").removeAttribute("src");
}

$("share-address").value = location.origin + location.pathname;

$("share").onsubmit = handler(async () => {
  const wanted = { expires_in: Number($("share-expiry").value) || null, label: $("share-label").value.trim() || null };
  const { token } = await call("POST", mine("tokens"), wanted);
  const link = signInLink($("share-address").value, token, session.user);
  await showBlob($("shared-code"), await call("POST", "qr", { text: link }));
  $("shared-link").value = link;
  const local = ["localhost", "127.0.0.1", "[::1]"].includes(new URL(link).hostname);
  $("shared-warning").hidden = !local;
  $("shared").hidden = false;
  $("shared-copy").focus({ preventScroll: true });
  $("shared").scrollIntoView({ block: "nearest" });
  await listLinks();
  notify(local ? $("shared-warning").textContent : "The link and its QR code are ready.");
});

$("shared-copy").onclick = handler(async () => {
  $("shared-link").select();
  if (!navigator.clipboard) throw new Problem("This page may not use the clipboard. The link is selected: copy it.");
  await navigator.clipboard.writeText($("shared-link").value);
  notify("Link copied.");
});
