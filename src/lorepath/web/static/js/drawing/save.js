// Saving a drawing as an SVG file that needs no style sheet, script or link.

import { button, h, s } from "../dom.js";
import { icon } from "../icons.js";

const SHAPE = ["x", "y", "width", "height", "rx", "cx", "cy", "r", "d", "transform"];
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap"];
const LETTERING = ["fill", "font-size", "font-weight", "font-style", "text-anchor"];
const STYLES = { rect: PAINT, path: PAINT, circle: PAINT, text: LETTERING };

/** `subject` gives the drawing and a name for its file. */
export const saveButton = (subject) => button([icon("save"), "Save SVG"], () => save(...subject()));

function save(drawing, name) {
  const text = new XMLSerializer().serializeToString(standalone(drawing));
  const href = URL.createObjectURL(new Blob([text], { type: "image/svg+xml" }));
  const words = name.slice(0, 80).toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  h("a", { href, download: `${["lorepath", ...words].join("-")}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function standalone(drawing) {
  const { x, y, width, height } = drawing.viewBox.baseVal;
  const { backgroundColor, fontFamily } = getComputedStyle(drawing.parentElement);
  return s(
    "svg",
    { viewBox: drawing.getAttribute("viewBox"), width, height, "font-family": fontFamily },
    s("rect", { x, y, width, height, fill: backgroundColor }),
    [...drawing.childNodes].map(copy),
  );
}

/** Only geometry and text are copied. The looks that the style sheet gives become attributes. */
function copy(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.classList.contains("unsaved")) return null;
  const style = getComputedStyle(node);
  const attributes = Object.fromEntries([
    ...SHAPE.map((name) => [name, node.getAttribute(name)]),
    ...(STYLES[node.localName] ?? []).map((name) => [name, style.getPropertyValue(name)]),
  ]);
  return s(node.localName === "a" ? "g" : node.localName, attributes, [...node.childNodes].map(copy));
}
