// Shows the view that the address names, for whoever is signed in.

import { leaveView } from "./api.js";
import { $, focusHeading } from "./dom.js";
import { clearNotice, complain, notify, report } from "./feedback.js";
import { renewCookie, session } from "./session.js";
import * as look from "./views/look.js";
import * as settings from "./views/settings.js";
import * as signIn from "./views/sign-in.js";
import * as teach from "./views/teach.js";
import * as things from "./views/things.js";
import { t } from "./words.js";

const VIEWS = new Map(Object.entries({ look, teach, things, settings }));

let shown;

/** An address is `#view`, `#view/id-of-a-thing` or `#view/id-of-a-thing/mode`. */
function show() {
  const [wanted, thingId, mode] = location.hash.slice(1).split("/");
  const name = !session.token || signIn.isPending() ? "sign-in" : VIEWS.has(wanted) ? wanted : "look";
  if (thingId) history.replaceState(null, "", `#${name}`); // Back and Reload return to a view, and start nothing.
  const first = !shown;
  leaveView();
  shown?.leave();
  shown = VIEWS.get(name) ?? signIn;
  document.querySelector("dialog")?.close();
  complain("");
  for (const section of document.querySelectorAll("section")) section.hidden = section.id !== `view-${name}`;
  for (const link of $("nav").children) {
    if (link.hash === `#${name}`) link.setAttribute("aria-current", "page");
    else link.removeAttribute("aria-current");
  }
  $("nav").hidden = $("who").hidden = name === "sign-in";
  $("who-name").textContent = session.user;
  document.title = `${$(`view-${name}`).querySelector("h1").textContent} – Whatsit`;
  if (!first) focusHeading();
  scrollTo(0, 0);
  shown.enter(thingId, mode).catch(report);
}

async function follow() {
  try {
    if (!(await signIn.byLink())) show();
  } catch (error) {
    show();
    report(error);
  }
}

addEventListener("hashchange", follow);
addEventListener("userchanged", ({ detail: { notice, problem } }) => {
  clearNotice();
  show();
  if (problem) complain(problem);
  else notify(notice ?? (session.token ? t("Signed in as {user}.", session) : t("Signed out.")));
});

if (session.token) renewCookie();
follow();
