// Draws paths from left to right.

import { hopOf } from "../store.js";
import { CARD_WIDTH, layOut } from "./layers.js";
import { mergePaths } from "./merge.js";
import { card, line, measureCard, measureLabel, picture, pill } from "./shapes.js";

const ROW_GAP = 30;

/**
 * Return an SVG with a method `trace(index)`, which highlights one path by fading the others.
 * `trace(null)` shows all.
 */
export function drawPaths(paths, memories, avoid) {
  const { nodes, edges } = mergePaths(paths);
  const last = Math.max(...nodes.map((node) => node.column));
  for (const node of nodes) {
    node.memory = memories.get(node.id) ?? { id: node.id, title: node.name, type: "general" };
    node.box = measureCard(node.memory, CARD_WIDTH, 3);
  }
  for (const edge of edges) {
    edge.hop = hopOf(edge.relation);
    edge.label = measureLabel(edge.hop.label);
  }
  const boxes = layOut(nodes, edges, ROW_GAP);

  const parts = new Map();
  const part = (element, { paths: used, hop }) => {
    element.classList.toggle("implied", Boolean(hop?.isImplied));
    element.classList.toggle("shortest", used.has(0));
    parts.set(element, used);
    return element;
  };
  const drawing = picture(
    boxes,
    edges.toReversed().map((edge) => part(line(edge.course, edge.hop.arrow), edge)),
    edges.map((edge) => part(pill(edge.label), edge)),
    nodes.sort((a, b) => a.column - b.column).map((node) => part(nodeCard(node, last, avoid), node)),
  );
  drawing.trace = (index) => parts.forEach((used, element) => element.classList.toggle("faded", index !== null && !used.has(index)));
  return drawing;
}

function nodeCard({ id, box, memory, column }, last, avoid) {
  if (column === 0 || column === last) return card(box, memory, { key: id, kind: "end" });
  const action = { label: `Route around ${memory.title}`, press: () => avoid(id) };
  return card(box, memory, { key: id, kind: "avoidable", action });
}
