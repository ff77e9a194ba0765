// Showing what was learnt of a thing: whether it is enough, the advice, and each example with its region.

import { call, mine } from "../api.js";
import { element, rowButton, showBlob } from "../dom.js";
import { unlockSound } from "../live/sounds.js";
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

export function findButton(thing) {
  const find = () => {
    unlockSound();
    location.hash = `look/${thing.id}`;
  };
  return rowButton("Find", thing.name, find, "primary");
}

export const verdict = (thing) => (thing.enough ? "Taught enough" : "Needs more examples");

export const badge = (thing) => element("p", { className: thing.enough ? "badge good" : "badge" }, verdict(thing));

export function adviceList(advice) {
  const items = advice.map(({ message }) => element("li", {}, message));
  return items.length ? element("ul", { className: "plain advice", "aria-label": "Advice" }, ...items) : null;
}

/** `control(example, label)` may give a button to put under an example. */
export function exampleList(thing, examples, control = () => null) {
  const items = examples.map((example) => {
    const label = `example ${thing.examples.indexOf(example) + 1} of ${thing.name}`;
    const picture = element(
      "div",
      { className: "picture" },
      thumbnail(mine("objects", thing.id, "examples", example.id, "thumbnail"), label),
      example.box && placeBox(element("div", { className: "box" }), example.box),
    );
    fitPicture(picture, example.width, example.height);
    const mount = element("div", { className: "mount" }, picture);
    return element("li", {}, mount, adviceList(example.advice), control(example, label));
  });
  return element("ul", { className: "plain examples", "aria-label": `Examples of ${thing.name}` }, ...items);
}
