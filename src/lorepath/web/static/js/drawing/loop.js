// A cycle as a ring, read clockwise from the top. A long one is shortened before its last memory.

import { memoryAddress } from "../address.js";
import { s } from "../dom.js";
import { counted, number } from "../format.js";
import { arrowhead, picture } from "./shapes.js";
import { drawable, FONTS, shorten, wrap } from "./text.js";

const MOST_STOPS = 8;
const RADIUS = 84;
const NAME_WIDTH = 130;
const LINE = 16;
// The angle that is left free on each side of a dot.
const CLEARANCE = 0.14;

export function drawLoop({ type, nodes }) {
  const skipped = nodes.length - MOST_STOPS + 1;
  const stops = nodes.length > MOST_STOPS ? [...nodes.slice(0, MOST_STOPS - 2), { skipped }, nodes.at(-1)] : nodes;
  const step = (2 * Math.PI) / stops.length;
  const frame = { x: 0, y: 0, width: 2 * (RADIUS + NAME_WIDTH), height: 2 * (RADIUS + 2 * LINE) };
  return picture(
    [frame],
    stops.map((stop, index) => arc(index * step, (index + 1) * step, stop.skipped || stops[index + 1]?.skipped)),
    s("text", { class: "loop-type", y: -1 }, shorten(type, FONTS.title, 1.7 * RADIUS)),
    s("text", { class: "loop-size", y: 16 }, counted(nodes.length, "link")),
    stops.map((stop, index) => (stop.skipped ? gap(stop, index * step) : station(stop, index * step))),
  );
}

const onRing = (angle, radius = RADIUS) => ({ x: radius * Math.sin(angle), y: -radius * Math.cos(angle) });

function arc(from, to, broken) {
  const [start, end, tip] = [from + CLEARANCE, to - CLEARANCE - 0.07, to - CLEARANCE].map((angle) => onRing(angle));
  const large = Number(to - from > 1.5 * Math.PI);
  return s(
    "g",
    { class: `link shortest${broken ? " rest" : ""}` },
    s("path", { class: "line", d: `M${start.x} ${start.y}A${RADIUS} ${RADIUS} 0 ${large} 1 ${end.x} ${end.y}` }),
    arrowhead(tip, ((to - CLEARANCE - 0.05) * 180) / Math.PI),
  );
}

function station({ id, name }, angle) {
  const { x, y } = onRing(angle);
  return s(
    "a",
    { class: "station", href: memoryAddress(id), "aria-label": drawable(name) },
    s("title", {}, drawable(name)),
    s("circle", { cx: x, cy: y, r: 6 }),
    beside(angle, name, "title"),
  );
}

const gap = ({ skipped }, angle) => beside(angle, `${number(skipped)} more`, "title skipped");

/** Text outside the ring, growing away from it. */
function beside(angle, text, kind) {
  const { x, y } = onRing(angle, RADIUS + 16);
  const upright = Math.abs(x) < 1;
  const lines = wrap(text, FONTS.title, upright ? 1.3 * NAME_WIDTH : NAME_WIDTH, 2);
  const rise = upright ? Number(y < 0) : 0.5;
  const first = y + 4.5 + (upright ? Math.sign(y) * 4 : 0) - rise * (lines.length - 1) * LINE;
  const anchor = upright ? "middle" : x > 0 ? "start" : "end";
  return lines.map((line, row) => s("text", { class: kind, x, y: first + row * LINE, "text-anchor": anchor }, line));
}
