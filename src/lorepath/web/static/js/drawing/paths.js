// Paths from left to right. Labels have columns of their own between the cards, so nothing overlaps.

import { hopOf } from "../store.js";
import { arrange } from "./columns.js";
import { mergePaths } from "./merge.js";
import { card, line, measureCard, measureLabel, picture, pill } from "./shapes.js";

const CARD_WIDTH = 142;
const BEND = 32;
const ROW_GAP = 30;
const PORT_GAP = 12;

/** The drawing has `trace(index)`, which brings one path forward, or with null all of them. */
export function drawPaths(paths, memories, avoid) {
  const { nodes, edges } = mergePaths(paths);
  const last = Math.max(...nodes.map((node) => node.column));
  const columns = Array.from({ length: 2 * last + 1 }, () => []);
  const place = (box, column) => columns[column][columns[column].push({ ...box, left: [], right: [] }) - 1];
  for (const node of nodes) {
    node.memory = memories.get(node.id) ?? { id: node.id, title: node.name, type: "general" };
    node.box = place(measureCard(node.memory, CARD_WIDTH, 3), 2 * node.column);
  }
  for (const edge of edges) thread(edge, place);
  arrange(columns, ROW_GAP);
  spreadAcross(columns);

  const parts = new Map();
  const part = (element, { paths: used }) => {
    element.classList.toggle("shortest", used.has(0));
    parts.set(element, used);
    return element;
  };
  const drawing = picture(
    columns.flat(),
    edges.toReversed().map((edge) => part(line(course(edge), edge.hop.arrow), edge)),
    edges.map((edge) => part(pill(edge.label), edge)),
    nodes.sort((a, b) => a.column - b.column).map((node) => part(nodeCard(node, last, avoid), node)),
  );
  drawing.trace = (index) => parts.forEach((used, element) => element.classList.toggle("faded", index !== null && !used.has(index)));
  return drawing;
}

/** Give an edge a box in each column that it crosses. The middle one is its label. */
function thread(edge, place) {
  const [first, last] = [2 * edge.from.column + 1, 2 * edge.to.column - 1];
  const middle = (first + last) / 2;
  edge.hop = hopOf(edge.relation);
  edge.boxes = [];
  for (let column = first; column <= last; column++) {
    edge.boxes.push(place(column === middle ? measureLabel(edge.hop.label) : { width: 0, height: 18 }, column));
  }
  edge.label = edge.boxes[middle - first];
  const chain = [edge.from.box, ...edge.boxes, edge.to.box];
  chain.slice(1).forEach((box, index) => {
    box.left.push(chain[index]);
    chain[index].right.push(box);
  });
}

function spreadAcross(columns) {
  let left = 0;
  for (const column of columns) {
    const width = Math.ceil(Math.max(...column.map((box) => box.width)));
    for (const box of column) Object.assign(box, { x: left + width / 2, room: width });
    left += width + BEND;
  }
}

function course({ from, to, boxes }) {
  // A line stays level across a column of cards, to pass between them.
  const inset = (box) => (box.room < CARD_WIDTH ? Math.min(box.room / 2, 14) : 0);
  const across = boxes.flatMap((box) => [-1, 1].map((side) => ({ x: box.x + side * (box.room / 2 - inset(box)), y: box.y })));
  return [port(from.box, "right", boxes[0]), ...across, port(to.box, "left", boxes.at(-1))];
}

/** Each line meets a card at a place of its own, so that it is clear whose arrowhead is whose. */
function port(box, side, neighbour) {
  const order = box[side].toSorted((a, b) => a.y - b.y);
  const gap = Math.min(PORT_GAP, (box.height - 16) / Math.max(1, order.length - 1));
  const x = box.x + (side === "right" ? box.width : -box.width) / 2;
  return { x, y: box.y + (order.indexOf(neighbour) - (order.length - 1) / 2) * gap };
}

function nodeCard({ id, box, memory, column }, last, avoid) {
  if (column === 0 || column === last) return card(box, memory, { key: id, kind: "end" });
  const action = { label: `Route around ${memory.title}`, press: () => avoid(id) };
  return card(box, memory, { key: id, kind: "avoidable", action });
}
