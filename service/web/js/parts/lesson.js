// Showing what was learnt of a thing: whether it is enough, the advice, and each example with its region.

import { LEARNING_MS, mine, read, write } from "../api.js";
import { element, rowButton, showBlob } from "../dom.js";
import { handler } from "../feedback.js";
import { unlockSound } from "../live/sounds.js";
import { place, placeWords } from "../live/guidance.js";
import { t, when } from "../words.js";
import { fitPicture, placeBox } from "./boxes.js";

const routes = new WeakMap();

const nearScreen = new IntersectionObserver(
  async (entries) => {
    for (const { target: image } of entries.filter(({ isIntersecting }) => isIntersecting)) {
      nearScreen.unobserve(image);
      const blob = await read(routes.get(image)).catch(() => null); // The text alternative stays.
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

export function findButton(thing, text, label, mode = "") {
  const find = () => {
    unlockSound();
    location.hash = `look/${thing.id}/${mode}`;
  };
  return rowButton(text, label, find, "primary");
}

export const isLearnt = (thing) => thing.examples.some(({ used }) => used);

export const verdict = (thing) =>
  thing.enough ? t("Taught enough") : isLearnt(thing) ? t("Needs more examples") : t("Not learnt");

/** A button that overrules the service on an example. `done(thing, words)` gets the thing as it then is. */
export function useButton(thing, example, name, done) {
  const overrule = handler(async () => {
    const changed = await write("PATCH", exampleRoute(thing, example), { used: !example.used }, { patience: LEARNING_MS });
    await done(changed, example.used ? t("The example is set aside.") : t("The example is used."));
  });
  if (example.used) return rowButton(t("Set aside"), t("Set aside {name}", { name }), overrule);
  return rowButton(t("Use"), t("Use {name}", { name }), overrule);
}

export const badge = (thing) => element("p", { className: thing.enough ? "badge good" : "badge" }, verdict(thing));

/** What was read on a thing when it was taught. */
export const labelWords = ({ text }) => (text.length ? t("I can read: {words}.", { words: text.join(", ") }) : "");

export const labelNote = (thing) => labelWords(thing) && element("p", { dir: "auto" }, labelWords(thing));

export function adviceList(advice) {
  const items = advice.map(({ message }) => element("li", {}, message));
  return items.length ? element("ul", { className: "plain advice", "aria-label": t("Advice") }, ...items) : null;
}

/** An example, for someone who can't see its thumbnail. */
export function exampleWords({ kind, created_at, box, used }) {
  const span = box && Math.max(box.width, box.height);
  const size = span > 0.6 ? t("large") : span > 0.25 ? t("medium") : t("small");
  const where = box && placeWords(place(box).filter((word) => word !== "close"));
  const learnt = !used ? t("Not used.") : box && t("The thing is {size}, {where}.", { size, where });
  return [`${kind === "video" ? t("Video") : t("Photo")}, ${when(created_at)}.`, learnt].filter(Boolean).join(" ");
}

/** The route of one of a thing's examples. */
export const exampleRoute = (thing, example) => mine("objects", thing.id, "examples", example.id);

/** `controls(example, label)` gives the buttons to put under an example. */
export function exampleList(thing, examples, controls) {
  const items = examples.map((example) => {
    const label = t("example {number} of {name}", { ...thing, number: thing.examples.indexOf(example) + 1 });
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
  return element("ul", { className: "plain examples", "aria-label": t("Examples of {name}", thing) }, ...items);
}
