// Boxes over pictures. A box is in fractions of the picture, from its top left.

import { element } from "../dom.js";
import { t } from "../words.js";

export const percent = (fraction) => `${Math.round(fraction * 100)}%`;

export function fitPicture(picture, width, height) {
  if (width && height) picture.style.setProperty("--ratio", width / height);
}

export function placeBox(outline, { x, y, width, height }) {
  const [left, top, across, down] = [x, y, width, height].map((fraction) => `${fraction * 100}%`);
  Object.assign(outline.style, { left, top, width: across, height: down });
  return outline;
}

export const flipped = (box) => box && { ...box, x: 1 - box.x - box.width };

/** The answer as it looks in a mirror. */
export function mirror(answer) {
  return { ...answer, candidates: answer.candidates.map((one) => ({ ...one, box: flipped(one.box) })) };
}

/** Outlines and names the candidates. A thing keeps its outline from frame to frame, so that the outline glides. */
export function drawBoxes(layer, candidates) {
  const stale = new Map([...layer.children].map((outline) => [outline.dataset.id, outline]));
  for (const { id, name, confidence, possible, box } of candidates.filter(({ box }) => box)) {
    const outline = stale.get(id) ?? layer.appendChild(element("div", { className: "box", "data-id": id }));
    stale.delete(id);
    outline.style.setProperty("--x", box.x);
    outline.style.setProperty("--y", box.y);
    outline.classList.toggle("possible", Boolean(possible));
    const words = [element("bdi", {}, possible ? t("possibly {name}", { name }) : name), ` ${percent(confidence)}`];
    outline.replaceChildren(element("span", {}, ...words));
    placeBox(outline, box);
  }
  for (const outline of stale.values()) outline.remove();
}
