// The parts that drawings share. A box is `{x, y, width, height}`, with `x` and `y` at its centre.

import { memoryAddress } from "../address.js";
import { s } from "../dom.js";
import { trailOf, typeName } from "../format.js";
import { OUTLINES } from "../icons.js";
import { drawable, FONTS, ifCut, shorten, widthOf, wrap } from "./text.js";

const MARGIN = 28;
const PADDING = 11;
const LINE = 17;
const LONGEST_LABEL = 110;
const ARROW = 8;

/** Return an SVG just large enough for these boxes. */
export function picture(boxes, ...children) {
  const span = (middle, size) => {
    const low = Math.floor(Math.min(...boxes.map((box) => box[middle] - box[size] / 2)));
    return [low - MARGIN, Math.ceil(Math.max(...boxes.map((box) => box[middle] + box[size] / 2))) - low + 2 * MARGIN];
  };
  const [[left, width], [top, height]] = [span("x", "width"), span("y", "height")];
  return s("svg", { class: "drawing", viewBox: `${left} ${top} ${width} ${height}`, width, height }, children);
}

/** Return the wrapped text and the size of a memory's card. */
export function measureCard(memory, width, mostLines) {
  const lines = wrap(memory.title, FONTS.title, width - 2 * PADDING, mostLines);
  const caption = shorten(captionOf(memory), FONTS.caption, width - 2 * PADDING - 16);
  const whole = [ifCut(captionOf(memory), caption), ifCut(memory.title, lines)].some(Boolean) && drawable(`${memory.title} (${captionOf(memory)})`);
  return { lines, caption, whole, width, height: 30 + lines.length * LINE };
}

function captionOf(memory) {
  const standing = (memory.superseded_by && "replaced") || (memory.solved_by && "solved") || (memory.status === "done" && "done");
  const parts = memory.parts_total && `${memory.parts_done}/${memory.parts_total} parts`;
  return [standing, memory.in_loop && "deadlock", memory.claimed_by && "claimed", memory.plan_status, memory.stale && "stale", parts, kindOf(memory)].filter(Boolean).join(" · ");
}

/** Return the caption's last part. All Tana nodes share one type, so their supertag or parent is shown instead. */
function kindOf({ type, tags, trail }) {
  if (type === "tana_node" && tags?.length) return `#${tags[0]}`;
  return trail?.length ? `in ${trail.at(-1)}` : typeName(type);
}

/**
 * Draw a card. A click runs `action`, and a corner icon links to the memory. With no action, the whole
 * card is the link.
 */
export function card(box, memory, { key, kind = "", action }) {
  const [left, top] = [-box.width / 2, -box.height / 2];
  const face = [
    s("title", {}, [drawable(memory.title), drawable(trailOf(memory))].filter(Boolean).join("\n")),
    s("rect", { class: "face", x: left, y: top, width: box.width, height: box.height, rx: 9 }),
    s("text", { class: "caption", x: left + PADDING, y: top + 17.5 }, box.caption),
    box.lines.map((line, row) => s("text", { class: "title", x: left + PADDING, y: top + 35 + row * LINE }, line)),
  ];
  const isPast = memory.superseded_by || memory.solved_by || memory.status === "done";
  const link = { href: memoryAddress(memory.id), "aria-label": `Open ${drawable(memory.title)}` };
  return s(
    "g",
    { class: `card ${kind}${isPast ? " past" : ""}`, "data-type": memory.type, "data-whole": box.whole, transform: `translate(${box.x} ${box.y})` },
    action ? pressable({ class: "body", "data-key": key, ...action }, face) : s("a", { class: "body", "data-key": key, ...link }, face),
    action && corner(link, -left - 23, top + 3),
  );
}

const corner = (link, x, y) =>
  s(
    "a",
    { class: "corner unsaved", transform: `translate(${x} ${y})`, ...link },
    s("title", {}, "Open this memory"),
    s("rect", { width: 20, height: 20, rx: 6 }),
    s("path", { d: OUTLINES.open, transform: "translate(2 2)" }),
  );

/** A group that works as a button, by mouse and by keyboard. */
export function pressable({ press, label, ...attributes }, ...children) {
  const keydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    press();
  };
  return s("g", { role: "button", tabindex: 0, "aria-label": drawable(label), click: press, keydown, ...attributes }, children);
}

export function measureLabel(name) {
  const text = shorten(name, FONTS.label, LONGEST_LABEL);
  return { text, whole: ifCut(name, text), width: widthOf(text, FONTS.label) + 12, height: 18 };
}

export const pill = ({ x, y, width, height, text, whole }, kind = "label") =>
  s(
    "g",
    { class: kind, "data-whole": whole },
    whole && s("title", {}, whole),
    s("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    s("text", { x, y: y + 3.5 }, text),
  );

/** An arrowhead with its tip at the point, turned by `degrees` from pointing right. */
export const arrowhead = ({ x, y }, degrees) =>
  s("path", { class: "arrowhead", d: `M0 0L${-ARROW} -4v8z`, transform: `translate(${x} ${y}) rotate(${degrees})` });

/** Draw a curve through the points, horizontal at each of them. `arrow` is `forward`, `back` or `none`. */
export function line(points, arrow) {
  const [first, last] = [points[0], points.at(-1)];
  const way = Math.sign(last.x - first.x);
  const start = { x: first.x + way * ARROW, y: first.y };
  const course = [start, ...points.slice(1, -1), { x: last.x - way * ARROW, y: last.y }];
  const curves = course.slice(1).map((to, index) => {
    const from = course[index];
    const middle = (from.x + to.x) / 2;
    return `C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}`;
  });
  const opening = arrow === "back" ? `M${start.x} ${start.y}` : `M${first.x} ${first.y}H${start.x}`;
  return s(
    "g",
    { class: "link", "data-arrow": arrow },
    s("path", { class: "line", d: opening + curves.join("") + (arrow === "forward" ? "" : `H${last.x}`) }),
    arrow === "forward" && arrowhead(last, way > 0 ? 0 : 180),
    arrow === "back" && arrowhead(first, way > 0 ? 180 : 0),
  );
}
