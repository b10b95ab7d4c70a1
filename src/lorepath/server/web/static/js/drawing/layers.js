// Cards in layers from left to right, and the lines between them. Each gap between two layers is a column
// too, which holds the labels, so nothing overlaps.

import { arrange } from "./columns.js";

export const CARD_WIDTH = 142;
const BEND = 32;
const PORT_GAP = 12;
const PASSING = { width: 0, height: 18 };

/**
 * Nodes have a `column` and a `box`. Edges lead `from` one `to` another further right, and may have a `label`
 * box. This places the boxes, gives each edge the points of its `course`, and returns all the boxes.
 */
export function layOut(nodes, edges, rowGap) {
  const last = Math.max(...nodes.map((node) => node.column));
  const columns = Array.from({ length: 2 * last + 1 }, () => []);
  const place = (box, column) => {
    columns[column].push(Object.assign(box, { left: [], right: [] }));
    return box;
  };
  for (const node of nodes) place(node.box, 2 * node.column);
  for (const edge of edges) thread(edge, place);
  arrange(columns, rowGap);
  spreadAcross(columns);
  for (const edge of edges) edge.course = courseOf(edge);
  return columns.flat();
}

/** Give an edge a placeholder box in each column that it crosses. The middle box is its label. */
function thread(edge, place) {
  const [first, last] = [2 * edge.from.column + 1, 2 * edge.to.column - 1];
  const middle = (first + last) / 2;
  edge.boxes = [];
  for (let column = first; column <= last; column++) {
    edge.boxes.push(place((column === middle && edge.label) || { ...PASSING }, column));
  }
  const chain = [edge.from.box, ...edge.boxes, edge.to.box];
  chain.slice(1).forEach((box, index) => {
    box.left.push(chain[index]);
    chain[index].right.push(box);
  });
}

function spreadAcross(columns) {
  let left = 0;
  for (const column of columns) {
    const width = Math.ceil(Math.max(0, ...column.map((box) => box.width)));
    for (const box of column) Object.assign(box, { x: left + width / 2, room: width });
    left += width + BEND;
  }
}

function courseOf({ from, to, boxes }) {
  // A line stays level across a column of cards, to pass between them.
  const inset = (box) => (box.room < CARD_WIDTH ? Math.min(box.room / 2, 14) : 0);
  const across = boxes.flatMap((box) => [-1, 1].map((side) => ({ x: box.x + side * (box.room / 2 - inset(box)), y: box.y })));
  return [port(from.box, "right", boxes[0]), ...across, port(to.box, "left", boxes.at(-1))];
}

/** Return where a line attaches to a card. Each line gets its own point, so that arrowheads don't overlap. */
function port(box, side, neighbour) {
  const order = box[side].toSorted((a, b) => a.y - b.y);
  const gap = Math.min(PORT_GAP, (box.height - 16) / Math.max(1, order.length - 1));
  const x = box.x + (side === "right" ? box.width : -box.width) / 2;
  return { x, y: box.y + (order.indexOf(neighbour) - (order.length - 1) / 2) * gap };
}
