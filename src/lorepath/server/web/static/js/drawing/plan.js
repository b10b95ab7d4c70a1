// Draws the work order: a column for each stage, and an arrow to each task from each of its blockers. Blockers that
// are not on this page go in an extra first column.

import { s } from "../dom.js";
import { stageName } from "../format.js";
import { CARD_WIDTH, layOut } from "./layers.js";
import { card, line, measureCard, picture } from "./shapes.js";

const ROW_GAP = 12;
const HEADING_HEIGHT = 30;
const ELSEWHERE = -1;
// The most off-page blockers drawn for one task. The list under the drawing names the rest.
const MOST_FROM_ELSEWHERE = 5;

export function drawPlan(listed) {
  const tasks = [...elsewhere(listed), ...listed];
  const stages = [...new Set(tasks.map((task) => task.stage))];
  const nodeOf = (task) => ({ task, column: stages.indexOf(task.stage), box: measureCard(task, CARD_WIDTH, 3) });
  const nodes = new Map(tasks.map((task) => [task.id, nodeOf(task)]));
  // The tasks of a loop share a stage, and the loop has a drawing of its own.
  const edges = listed
    .flatMap((task) => task.waits_for.map(({ id }) => ({ from: nodes.get(id), to: nodes.get(task.id) })))
    .filter(({ from, to }) => from?.column < to.column);
  const boxes = layOut([...nodes.values()], edges, ROW_GAP);

  const top = Math.min(...boxes.map((box) => box.y - box.height / 2)) - HEADING_HEIGHT / 2;
  const headings = stages.map((stage) => {
    const { x } = [...nodes.values()].find((node) => node.task.stage === stage).box;
    return { stage, x, y: top, width: CARD_WIDTH, height: HEADING_HEIGHT };
  });
  const heading = ({ stage, x, y }) =>
    s("text", { class: stage ? "stage-name" : "stage-name ready", x, y }, stage === ELSEWHERE ? "Not on this page" : stageName(stage));
  return picture(
    [...boxes, ...headings],
    headings.map(heading),
    edges.map((edge) => line(edge.course, "forward")),
    [...nodes.values()].map(({ task, box }) => card(box, task, { key: task.id, kind: kindOf(task) })),
  );
}

function elsewhere(listed) {
  const here = new Set(listed.map((task) => task.id));
  const awaited = listed.flatMap((task) => task.waits_for.filter(({ id }) => !here.has(id)).slice(0, MOST_FROM_ELSEWHERE));
  return [...new Map(awaited.map(({ id, name }) => [id, { id, title: name, type: "open", stage: ELSEWHERE }])).values()];
}

function kindOf({ in_loop: isInLoop, stage }) {
  if (isInLoop) return "stuck";
  return { 0: "end", [ELSEWHERE]: "repeat" }[stage] ?? "";
}
