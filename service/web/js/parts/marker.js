// Marking which thing in a picture is meant, by dragging over it or with four sliders.

import { element, showBlob } from "../dom.js";
import { t } from "../words.js";
import { fitPicture, placeBox } from "./boxes.js";

const EDGES = [t("Left edge"), t("Top edge"), t("Right edge"), t("Bottom edge")];
const WHOLE = [0, 0, 100, 100];
const SMALLEST = 3; // In percent. Anything smaller was a tap.

/** Returns the elements to show, and `box()`, which is null until the user has marked something. */
export function marker(file, box = null) {
  const image = element("img", { alt: t("The picture. Drag over it to mark the thing."), draggable: false });
  const outline = element("div", { className: "box" });
  const picture = element("div", { className: "picture markable" }, image, outline);
  const sliders = EDGES.map(() => element("input", { type: "range", min: 0, max: 100, oninput: update }));
  const details = element(
    "details",
    {},
    element("summary", {}, t("Mark it with sliders")),
    ...EDGES.map((edge, index) => element("label", {}, edge, sliders[index])),
  );

  function update() {
    const [x1, y1, x2, y2] = sliders.map((slider) => slider.valueAsNumber);
    const [width, height] = [Math.abs(x2 - x1), Math.abs(y2 - y1)];
    const marked = Math.min(width, height) >= SMALLEST && width + height < 200;
    const [x, y] = [Math.min(x1, x2), Math.min(y1, y2)];
    box = marked ? { x: x / 100, y: y / 100, width: width / 100, height: height / 100 } : null;
    outline.hidden = !box;
    if (box) placeBox(outline, box);
  }

  function setEdges(values) {
    sliders.forEach((slider, index) => (slider.value = values[index]));
    update();
  }

  function pointOf({ clientX, clientY }) {
    const { left, top, width, height } = picture.getBoundingClientRect();
    return [(100 * (clientX - left)) / width, (100 * (clientY - top)) / height];
  }

  picture.onpointerdown = (down) => {
    const start = pointOf(down);
    picture.setPointerCapture(down.pointerId);
    setEdges(WHOLE);
    picture.onpointermove = (move) => {
      const [[x1, y1], [x2, y2]] = [start, pointOf(move)];
      setEdges([Math.min(x1, x2), Math.min(y1, y2), Math.max(x1, x2), Math.max(y1, y2)]);
    };
  };
  picture.onlostpointercapture = () => (picture.onpointermove = null);

  setEdges(box ? [box.x, box.y, box.x + box.width, box.y + box.height].map((edge) => edge * 100) : WHOLE);
  showBlob(image, file).then((drawn) => {
    URL.revokeObjectURL(image.src);
    fitPicture(picture, image.naturalWidth, image.naturalHeight);
    picture.hidden = !drawn;
  });
  return { content: [picture, details], box: () => box };
}
