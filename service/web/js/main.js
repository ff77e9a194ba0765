// Signs in, and shows the view that the address names.

import { call, Problem } from "./api.js";
import { $, focusHeading } from "./dom.js";
import { complain, explain, handler } from "./feedback.js";
import { readLink, session } from "./session.js";
import * as look from "./views/look.js";
import * as settings from "./views/settings.js";
import * as teach from "./views/teach.js";
import * as things from "./views/things.js";

const VIEWS = new Map(Object.entries({ look, teach, things, settings }));
const FIRST_USER = "me";

let shown;

async function signIn({ token, user }) {
  if (!/^[ -~]+$/.test(token)) throw new Problem("That is not a Whatsit link, token or key.");
  const me = await call("GET", "me", null, { token });
  if (me.operator && !user) {
    const ids = (await call("GET", "users", null, { token })).users.map(({ id }) => id);
    user = [session.user, FIRST_USER].find((id) => ids.includes(id)) ?? ids[0] ?? FIRST_USER;
  }
  Object.assign(session, { token, user: me.user ?? user, operator: me.operator });
}

/** An address is `#view`, `#view/id-of-a-thing` or `#view/id-of-a-thing/mode`. */
async function show({ focus = true } = {}) {
  const [wanted, thingId, mode] = location.hash.slice(1).split("/");
  const name = !session.token ? "sign-in" : VIEWS.has(wanted) ? wanted : "look";
  shown?.leave?.();
  shown = VIEWS.get(name);
  document.querySelector("dialog")?.close();
  complain("");
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `view-${name}`;
  for (const link of $("nav").children) {
    if (link.hash === `#${name}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  $("nav").hidden = $("who").hidden = !session.token;
  $("who-name").textContent = session.user;
  document.title = `${$(`view-${name}`).querySelector("h1").textContent} – Whatsit`;
  if (focus) focusHeading();
  scrollTo(0, 0);
  await shown?.enter(thingId, mode).catch((error) => complain(explain(error)));
}

async function follow(options) {
  const link = readLink(location.hash);
  let failure;
  if (link) {
    history.replaceState(null, "", location.pathname); // Keeps the secret out of bookmarks and the Back button.
    await signIn(link).catch((error) => (failure = error));
  }
  await show(options);
  if (failure) complain(explain(failure));
}

$("sign-in").onsubmit = handler(async () => {
  const text = $("secret").value.trim();
  await signIn(readLink(text) ?? { token: text });
  $("secret").value = "";
  await show();
});

addEventListener("hashchange", () => follow());
addEventListener("userchanged", () => show());
addEventListener("signedout", async ({ detail }) => {
  await show();
  complain(detail);
});

follow({ focus: false });
