// Draws a cycle, clockwise from the top. A short cycle is a ring. A long one is a ring with an "N more" gap before its
// last memory. When expanded it becomes a track, which runs down one side and up the other.

import { memoryAddress } from "../address.js";
import { s } from "../dom.js";
import { counted, number } from "../format.js";
import { hopOf } from "../store.js";
import { arrowhead, picture, pressable } from "./shapes.js";
import { drawable, FONTS, ifCut, shorten, wrap } from "./text.js";

export const MOST_STOPS = 8;
// On a phone a loop is drawn tighter, so that its names keep their size.
const IS_NARROW = innerWidth < 520;
const [RADIUS, NAME_WIDTH] = IS_NARROW ? [62, 88] : [84, 130];
const LINE = 16;
// The angle that is left free on each side of a dot.
const CLEARANCE = 0.14;
const TRACK = { radius: IS_NARROW ? 44 : 56, row: 42, nameWidth: IS_NARROW ? 106 : 158, clearance: 11 };

/** Draw a cycle as a ring. `showAll` is called when the "N more" gap is clicked. */
export function drawRing(cycle, showAll = () => {}) {
  const { type, nodes } = cycle;
  const skipped = nodes.length - MOST_STOPS + 1;
  const stops = nodes.length > MOST_STOPS ? [...nodes.slice(0, MOST_STOPS - 2), { skipped }, nodes.at(-1)] : nodes;
  const step = (2 * Math.PI) / stops.length;
  const frame = { x: 0, y: 0, width: 2 * (RADIUS + NAME_WIDTH), height: 2 * (RADIUS + 2 * LINE) };
  const drawStop = (stop, angle) => {
    if (!stop.skipped) return station(stop, onRing(angle), besideRing(angle, stop.name, "title"));
    const label = `${number(skipped)} more`;
    return pressable({ class: "station-gap", label, press: showAll }, besideRing(angle, label, "title skipped"));
  };
  return picture(
    [frame],
    stops.map((stop, index) => arc(index * step, (index + 1) * step, stop.skipped || stops[index + 1]?.skipped)),
    middle(type, nodes, 0, 1.7 * RADIUS),
    stops.map((stop, index) => drawStop(stop, index * step)),
    hopsInWords(cycle),
  );
}

export function drawTrack(cycle) {
  const { type, nodes } = cycle;
  const { radius, row, nameWidth } = TRACK;
  const rows = Math.ceil(nodes.length / 2);
  const points = nodes.map((_, index) =>
    index < rows ? { x: radius, y: index * row } : { x: -radius, y: (2 * rows - 1 - index) * row },
  );
  const height = (rows - 1) * row;
  const frame = { x: 0, y: height / 2, width: 2 * (radius + nameWidth), height: height + 2 * radius };
  const name = (node, { x, y }) => {
    const lines = wrap(node.name, FONTS.title, nameWidth, 2);
    const first = y + 4.5 - ((lines.length - 1) * LINE) / 2;
    return textLines(lines, "title", x + Math.sign(x) * 16, first, x > 0 ? "start" : "end");
  };
  return picture(
    [frame],
    points.map((point, index) => stretch(point, points[(index + 1) % points.length])),
    middle(type, nodes, height / 2, 1.7 * radius),
    nodes.map((node, index) => station(node, points[index], name(node, points[index]))),
    hopsInWords(cycle),
  );
}

/** Return footnotes for the saved SVG that name the links of a mixed-type loop, since its arrows have no labels. */
function hopsInWords({ nodes, relations = [] }) {
  return relations.map((relation, index) => {
    const ends = [nodes[index], nodes[(index + 1) % nodes.length]].map((node) => drawable(node.name));
    const [source, target] = relation.direction === "in" ? ends.reverse() : ends;
    return s("g", { "data-footnote": `${source} ${hopOf(relation).label} ${target}` });
  });
}

function middle(type, nodes, y, width) {
  const name = type.replace("waits_for", "waits for");
  const shown = shorten(name, FONTS.title, width);
  return [
    s("text", { class: "loop-type", y: y - 1, "data-whole": ifCut(name, shown) }, shown),
    s("text", { class: "loop-size", y: y + 16 }, counted(nodes.length, "link")),
  ];
}

const onRing = (angle, radius = RADIUS) => ({ x: radius * Math.sin(angle), y: -radius * Math.cos(angle) });

const arrow = (d, tip, degrees, broken) =>
  s("g", { class: `link shortest${broken ? " rest" : ""}` }, s("path", { class: "line", d }), arrowhead(tip, degrees));

function arc(from, to, broken) {
  const [start, end, tip] = [from + CLEARANCE, to - CLEARANCE - 0.07, to - CLEARANCE].map((angle) => onRing(angle));
  const large = Number(to - from > 1.5 * Math.PI);
  const course = `M${start.x} ${start.y}A${RADIUS} ${RADIUS} 0 ${large} 1 ${end.x} ${end.y}`;
  return arrow(course, tip, ((to - CLEARANCE - 0.05) * 180) / Math.PI, broken);
}

/** Draw the arrow from one node of a track to the next: straight, or curved around the track's end. */
function stretch(from, to) {
  const { radius, clearance } = TRACK;
  // The right side runs down, and the left side up.
  const [leaving, arriving] = [Math.sign(from.x), Math.sign(to.x)];
  const tip = { x: to.x, y: to.y - arriving * clearance };
  const end = tip.y - arriving * 6;
  const turnsAt = leaving * Math.max(leaving * from.y + clearance, leaving * end);
  const turn = from.x === to.x ? "" : `V${turnsAt}A${radius} ${radius * 0.7} 0 0 1 ${to.x} ${turnsAt}`;
  return arrow(`M${from.x} ${from.y + leaving * clearance}${turn}V${end}`, tip, arriving * 90);
}

function station({ id, name }, { x, y }, lines) {
  const whole = ifCut(name, lines.map((line) => line.textContent));
  return s(
    "a",
    { class: "station", href: memoryAddress(id), "aria-label": drawable(name), "data-whole": whole },
    s("title", {}, drawable(name)),
    s("circle", { cx: x, cy: y, r: 6 }),
    lines,
  );
}

/** Draw a label outside the ring, aligned so that it extends away from the ring. */
function besideRing(angle, text, kind) {
  const { x, y } = onRing(angle, RADIUS + 16);
  const upright = Math.abs(x) < 1;
  const lines = wrap(text, FONTS.title, upright ? 170 : NAME_WIDTH, upright || !IS_NARROW ? 2 : 3);
  const rise = upright ? Number(y < 0) : 0.5;
  const first = y + 4.5 + (upright ? Math.sign(y) * 4 : 0) - rise * (lines.length - 1) * LINE;
  return textLines(lines, kind, x, first, upright ? "middle" : x > 0 ? "start" : "end");
}

const textLines = (lines, kind, x, first, anchor) =>
  lines.map((line, row) => s("text", { class: kind, x, y: first + row * LINE, "text-anchor": anchor }, line));
