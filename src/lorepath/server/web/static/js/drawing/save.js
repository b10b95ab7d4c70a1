// Saving a drawing as an SVG file that needs no style sheet, script or link.

import { button, h, s } from "../dom.js";
import { icon } from "../icons.js";
import { FONTS, wrap } from "./text.js";

const MARGIN = 28;
const LINE = 18;
const SHAPE = ["x", "y", "width", "height", "rx", "cx", "cy", "r", "d", "transform"];
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-opacity", "stroke-dasharray", "stroke-linecap"];
const LETTERING = ["fill", "font-size", "font-weight", "font-style", "text-anchor"];
const STYLES = { rect: PAINT, path: PAINT, circle: PAINT, text: LETTERING };

/** `subject()` returns the drawing and a name for its file. */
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
  const { backgroundColor, color, fontFamily } = getComputedStyle(drawing.parentElement);
  const lines = footnotes(drawing, width - 2 * MARGIN);
  const footnote = (line, row) => s("text", { x: x + MARGIN, y: y + height + row * LINE, fill: color, "font-size": 13 }, line);
  const fullHeight = height + lines.length * LINE;
  return s(
    "svg",
    { viewBox: `${x} ${y} ${width} ${fullHeight}`, width, height: fullHeight, "font-family": fontFamily },
    s("rect", { x, y, width, height: fullHeight, fill: backgroundColor }),
    [...drawing.childNodes].map(copy),
    lines.map(footnote),
  );
}

/** Return the footnote lines: the full text of each truncated name, since a printed file has no tooltips, and any
 * `data-footnote` texts. */
function footnotes(drawing, width) {
  const names = new Set([...drawing.querySelectorAll("[data-whole], [data-footnote]")].map(({ dataset }) => dataset.whole ?? dataset.footnote));
  return [...names].flatMap((name) => wrap(`• ${name}`, FONTS.title, width, Infinity));
}

/** Copy a node's geometry and text, with its computed styles inlined as attributes. */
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
