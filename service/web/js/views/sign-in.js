// Signing in, by a pairing code, a link, a token or the operator's key.

import { read, write } from "../api.js";
import { $ } from "../dom.js";
import { handler } from "../feedback.js";
import { Problem } from "../problems.js";
import { recoverToken, session, setSession } from "../session.js";
import { t } from "../words.js";

const FIRST_USER = "me";
const PENDING = "whatsit.link"; // A link is kept until the server has judged it, so that a bad connection can't lose it.
const DEVICES = /iPhone|iPad|Android|Macintosh|Windows|Linux(?!; Android)/;

export const isPending = () => PENDING in sessionStorage;

/** The `code` or `token`, and the `user`, in a link or its fragment. Null if the text is no such link. */
function readLink(text) {
  const fields = Object.fromEntries(new URLSearchParams(text.includes("#") ? text.slice(text.indexOf("#") + 1) : ""));
  return fields.token || fields.code ? fields : null;
}

async function signIn({ code, token, user }) {
  if (code) {
    const label = navigator.userAgent.match(DEVICES)?.[0];
    const paired = await write("POST", "pair", { code, label }, { action: code, token: null });
    return { ...paired, operator: false };
  }
  if (!/^[ -~]+$/.test(token)) throw new Problem(t("That is not a Whatsit code, link, token or key."));
  const options = { token, signal: null };
  const me = await read("me", options);
  if (me.operator && !user) {
    const ids = (await read("users", options)).users.map(({ id }) => id);
    user = [session.user, FIRST_USER].find((id) => ids.includes(id)) ?? ids[0] ?? FIRST_USER;
  }
  return { token, user: me.user ?? user, operator: me.operator };
}

/** Signs in by a link in the address, one that is pending, or the cookie. Resolves to whether there was one. */
export async function byLink() {
  let link = readLink(location.hash);
  if (link) history.replaceState(null, "", location.pathname); // Keeps the secret out of bookmarks and the Back button.
  link ??= JSON.parse(sessionStorage.getItem(PENDING));
  const token = !link && !session.token && (await recoverToken());
  if (token) link = { token };
  if (!link) return false;
  sessionStorage.setItem(PENDING, JSON.stringify(link));
  const next = await signIn(link).catch((error) => {
    if (!error.unsure && error.facts?.status !== 429) sessionStorage.removeItem(PENDING);
    throw error;
  });
  sessionStorage.removeItem(PENDING);
  setSession(next);
  return true;
}

$("sign-in").onsubmit = handler(async () => {
  const text = $("secret").value.trim();
  const isCode = /^[\p{Nd}\p{P}\s]{1,30}$/u.test(text);
  const next = await signIn(readLink(text) ?? (isCode ? { code: text } : { token: text }));
  sessionStorage.removeItem(PENDING);
  setSession(next);
});

$("retry-link").onclick = handler(() => byLink().finally(enter));

export async function enter() {
  $("retry-link").hidden = !isPending();
}

export function leave() {
  $("secret").value = "";
}
