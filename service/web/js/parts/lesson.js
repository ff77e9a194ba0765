// Showing what was learnt of a thing: whether it is enough, the advice, and each example with its region.

import { call, mine } from "../api.js";
import { element, rowButton, showBlob } from "../dom.js";
import { handler } from "../feedback.js";
import { unlockSound } from "../live/sounds.js";
import { place } from "../live/guidance.js";
import { fitPicture, placeBox } from "./boxes.js";

const routes = new WeakMap();

const nearScreen = new IntersectionObserver(
  async (entries) => {
    for (const { target: image } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      nearScreen.unobserve(image);
      const blob = await call("GET", routes.get(image)).catch(() => null); // The text alternative stays.
      if (blob) showBlob(image, blob).then(() => URL.revokeObjectURL(image.src));
    }
  },
  { rootMargin: "400px" },
);

/** An image that is fetched, with the secret in a header, once it nears the screen. */
export function thumbnail(route, alt) {
  const image = element("img", { alt });
  routes.set(image, route);
  nearScreen.observe(image);
  return image;
}

export function findButton(thing, text = "Find", mode = "") {
  const find = () => {
    unlockSound();
    location.hash = `look/${thing.id}/${mode}`;
  };
  return rowButton(text, thing.name, find, "primary");
}

export const isLearnt = (thing) => thing.examples.some(({ used }) => used);

export const verdict = (thing) => (thing.enough ? "Taught enough" : isLearnt(thing) ? "Needs more examples" : "Not learnt");

/** A button that overrules the service on an example. `done(thing, words)` gets the thing as it then is. */
export function useButton(thing, example, label, done) {
  const overrule = handler(async () => {
    const changed = await call("PATCH", exampleRoute(thing, example), { used: !example.used });
    await done(changed, example.used ? "The example is set aside." : "The example is used.");
  });
  return rowButton(example.used ? "Set aside" : "Use", label, overrule);
}

export const badge = (thing) => element("p", { className: thing.enough ? "badge good" : "badge" }, verdict(thing));

/** What was read on a thing when it was taught. */
export const labelWords = ({ text }) => (text.length ? `I can read: ${text.join(", ")}.` : "");

export const labelNote = (thing) => labelWords(thing) && element("p", { dir: "auto" }, labelWords(thing));

export function adviceList(advice) {
  const items = advice.map(({ message }) => element("li", {}, message));
  return items.length ? element("ul", { className: "plain advice", "aria-label": "Advice" }, ...items) : null;
}

const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** An example, for someone who can't see its thumbnail. */
export function exampleWords({ kind, created_at, box, used }) {
  const span = box && Math.max(box.width, box.height);
  const size = span > 0.6 ? "large" : span > 0.25 ? "medium" : "small";
  const where = box && place(box).filter((word) => word !== "close");
  const learnt = !used ? " Not used." : box ? ` The thing is ${size}, ${where.join(", ")}.` : "";
  return `${kind === "video" ? "Video" : "Photo"}, ${WHEN.format(new Date(created_at))}.${learnt}`;
}

/** The route of one of a thing's examples. */
export const exampleRoute = (thing, example) => mine("objects", thing.id, "examples", example.id);

/** `controls(example, label)` gives the buttons to put under an example. */
export function exampleList(thing, examples, controls) {
  const items = examples.map((example) => {
    const label = `example ${thing.examples.indexOf(example) + 1} of ${thing.name}`;
    const picture = element(
      "div",
      { className: "picture" },
      thumbnail(`${exampleRoute(thing, example)}/thumbnail`, label),
      example.box && placeBox(element("div", { className: "box" }), example.box),
    );
    fitPicture(picture, example.width, example.height);
    const mount = element("div", { className: "mount" }, picture);
    const words = element("p", { className: "quiet" }, exampleWords(example));
    return element("li", {}, mount, words, adviceList(example.advice), ...controls(example, label));
  });
  return element("ul", { className: "plain examples", "aria-label": `Examples of ${thing.name}` }, ...items);
}
