// Draws a neighbourhood as a two-sided tree: incoming links left of the centre, and outgoing links right of it.
// Each branch gets its own horizontal band, so nothing overlaps however far it is expanded. In a narrow frame the
// tree is drawn as an indented outline instead.

import { s } from "../dom.js";
import { number } from "../format.js";
import { arrowhead, card, line, measureCard, measureLabel, picture, pill, pressable } from "./shapes.js";

const CARD_WIDTH = 164;
const ROW_GAP = 10;
const BEND = 46;
const STUB = 16;
const INDENT = 12;
// The gap between the lines of several links to one card.
const LINK_GAP = 19;

export function drawTree(root, actions, isNarrow) {
  root.box = { ...measureCard(root.memory, CARD_WIDTH, 3), x: 0, y: 0 };
  const parts = { boxes: [root.box], lines: [], labels: [], cards: [], actions };
  parts.cards.push(card(root.box, root.memory, { key: root.key, kind: "end" }));
  if (isNarrow) {
    hangDown(root.box, [...root.children, ...moreRow(root)], parts);
  } else {
    const [left, right] = sides(root.children);
    (left.length > right.length ? left : right).push(...moreRow(root));
    fanOut(root.box, left, -1, parts);
    fanOut(root.box, right, 1, parts);
  }
  return picture(parts.boxes, parts.lines, parts.labels, parts.cards);
}

function sides(children) {
  const [left, right] = [[], []];
  for (const child of children.filter(({ hops }) => hops[0].arrow !== "none")) {
    (child.memory.relations[0].direction === "in" ? left : right).push(child);
  }
  for (const child of children.filter(({ hops }) => hops[0].arrow === "none")) {
    (left.length < right.length ? left : right).push(child);
  }
  return [left, right];
}

const moreRow = (branch) => (branch.hidden > 0 ? [{ moreOf: branch, box: { width: 112, height: 30 }, hops: [], rows: [] }] : []);

/** Return the height that a branch needs, including its expanded descendants. */
function band(branch) {
  branch.box ??= measureCard(branch.memory, CARD_WIDTH, 2);
  branch.box.height = Math.max(branch.box.height, branch.hops.length * LINK_GAP);
  branch.rows ??= [...branch.children, ...moreRow(branch)];
  return (branch.band ??= Math.max(branch.box.height + ROW_GAP, totalBand(branch.rows)));
}

const totalBand = (rows) => rows.reduce((sum, row) => sum + band(row), 0);

const roomForLabels = (rows) => Math.max(24, ...rows.flatMap((row) => row.hops.map((hop) => measureLabel(hop.label).width)));

function fanOut(from, rows, side, parts) {
  const room = roomForLabels(rows);
  const edge = from.x + (side * from.width) / 2;
  const reach = edge + side * (BEND + room + STUB);
  const courseTo = (level) => [{ x: edge, y: from.y }, { x: edge + side * (BEND + 8), y: level }, { x: reach, y: level }];
  let top = from.y - totalBand(rows) / 2;
  for (const row of rows) {
    drawRow(row, { y: Math.round(top + band(row) / 2), reach, room, side, courseTo }, parts);
    top += band(row);
    fanOut(row.box, row.rows, side, parts);
  }
}

/** Draw the rows under a card, joined by a vertical line. Return the y coordinate of their bottom edge. */
function hangDown(from, rows, parts) {
  const room = roomForLabels(rows);
  const [rail, start] = [from.x - from.width / 2 + INDENT, from.y + from.height / 2];
  const reach = rail + INDENT + room + STUB;
  const courseTo = (level) => [rail, rail + INDENT, reach].map((x) => ({ x, y: level }));
  let bottom = start;
  for (const row of rows) {
    band(row);
    drawRow(row, { y: Math.round(bottom + ROW_GAP + row.box.height / 2), reach, room, side: 1, courseTo }, parts);
    bottom = hangDown(row.box, row.rows, parts);
  }
  const last = rows.at(-1);
  if (last) parts.lines.push(s("path", { class: "line", d: `M${rail} ${start}V${levelOf(last, Math.max(0, last.hops.length - 1))}` }));
  return bottom;
}

/** Return the y coordinate of a row's nth line. */
const levelOf = ({ box, hops }, nth) => box.y + (nth - Math.max(0, hops.length - 1) / 2) * LINK_GAP;

/** Draw a card with its near edge at x = `reach`, its lines, and their labels in a gap of width `room` before it. */
function drawRow(row, { y, reach, room, side, courseTo }, parts) {
  Object.assign(row.box, { x: reach + (side * row.box.width) / 2, y });
  parts.boxes.push({ ...row.box, width: row.box.width + 40 });
  if (row.moreOf) parts.lines.push(branchLine(courseTo(y), null));
  row.hops.forEach((hop, nth) => {
    const level = levelOf(row, nth);
    parts.lines.push(branchLine(courseTo(level), hop));
    parts.labels.push(pill({ ...measureLabel(hop.label), x: reach - side * (STUB + room / 2), y: level }));
  });
  parts.cards.push(row.moreOf ? moreButton(row, parts.actions) : branchCard(row, side, parts.actions));
}

/** Draw a link. An arrowhead that points to the parent goes beside the label, since they would overlap at the parent. */
function branchLine(course, hop) {
  const element = line(course, hop?.arrow === "forward" ? "forward" : "none");
  element.classList.toggle("rest", !hop);
  if (hop?.arrow === "back") {
    const [start, , end] = course;
    const way = Math.sign(end.x - start.x);
    element.dataset.arrow = "back";
    element.append(arrowhead({ x: end.x - way * (STUB - 3), y: end.y }, way > 0 ? 180 : 0));
  }
  return element;
}

function branchCard({ box, memory, key, repeat, open }, side, { toggle }) {
  const further = (memory.neighbours ?? Infinity) - 1;
  if (repeat || !(further > 0)) return card(box, memory, { key, kind: repeat ? "repeat" : "" });
  const label = `Neighbours of ${memory.title}`;
  const element = card(box, memory, { key, action: { label, "aria-expanded": String(Boolean(open)), press: () => toggle(memory.id) } });
  const count = further < Infinity ? `+${further}` : "999+";
  const badge = measureLabel(open ? "−" : count);
  element.firstChild.append(pill({ ...badge, x: side * ((box.width + badge.width) / 2 - 6), y: 0 }, "badge"));
  return element;
}

function moreButton({ box, moreOf: { memory, hidden } }, { more }) {
  const text = `${number(hidden)} more`;
  const attributes = { class: "more", "data-key": `more ${memory.id}`, label: text, press: () => more(memory.id) };
  return pressable(attributes, s("title", {}, "Show the next ones"), pill({ ...box, text }, ""));
}
