// A neighbourhood as a tree on two sides of its centre: what points at it on the left, the rest on the right.
// Each branch has a band of its own height, so nothing overlaps however far it is opened.

import { s } from "../dom.js";
import { number } from "../format.js";
import { arrowhead, card, line, measureCard, measureLabel, picture, pill, pressable } from "./shapes.js";

const CARD_WIDTH = 164;
const ROW_GAP = 10;
const BEND = 46;
const STUB = 16;
// Between the lines of several links to one card.
const LINK_GAP = 19;

export function drawTree(root, actions) {
  root.box = { ...measureCard(root.memory, CARD_WIDTH, 3), x: 0, y: 0 };
  const [left, right] = sides(root.children);
  const parts = { boxes: [root.box], lines: [], labels: [], cards: [], actions };
  parts.cards.push(card(root.box, root.memory, { key: root.key, kind: "end" }));
  const more = moreRow(root);
  const crowded = left.length > right.length ? left : right;
  for (const [side, rows] of [[-1, left], [1, right]]) {
    fanOut(root.box, rows === crowded ? [...rows, ...more] : rows, side, parts);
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

/** The height that a branch needs, with all that is open beyond it. */
function band(branch) {
  branch.box ??= measureCard(branch.memory, CARD_WIDTH, 2);
  branch.box.height = Math.max(branch.box.height, branch.hops.length * LINK_GAP);
  branch.rows ??= [...branch.children, ...moreRow(branch)];
  return (branch.band ??= Math.max(branch.box.height + ROW_GAP, totalBand(branch.rows)));
}

const totalBand = (rows) => rows.reduce((sum, row) => sum + band(row), 0);

function fanOut(from, rows, side, parts) {
  const labels = rows.map((row) => row.hops.map((hop) => measureLabel(hop.label)));
  const room = Math.max(24, ...labels.flat().map((label) => label.width));
  const edge = from.x + (side * from.width) / 2;
  const reach = edge + side * (BEND + room + STUB);
  let top = from.y - totalBand(rows) / 2;
  rows.forEach((row, index) => {
    const y = Math.round(top + band(row) / 2);
    top += band(row);
    Object.assign(row.box, { x: reach + (side * row.box.width) / 2, y });
    parts.boxes.push({ ...row.box, width: row.box.width + 40 });
    const courseTo = (level) => [{ x: edge, y: from.y }, { x: edge + side * (BEND + 8), y: level }, { x: reach, y: level }];
    if (row.moreOf) {
      parts.lines.push(branchLine(courseTo(y), null));
      parts.cards.push(moreButton(row, parts.actions));
      return;
    }
    row.hops.forEach((hop, nth) => {
      const level = y + (nth - (row.hops.length - 1) / 2) * LINK_GAP;
      parts.lines.push(branchLine(courseTo(level), hop));
      parts.labels.push(pill({ ...labels[index][nth], x: reach - side * (STUB + room / 2), y: level }));
    });
    parts.cards.push(branchCard(row, side, parts.actions));
    fanOut(row.box, row.rows, side, parts);
  });
}

/** Lines meet at their parent, where arrowheads would pile up, so one that points there sits by its label. */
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
