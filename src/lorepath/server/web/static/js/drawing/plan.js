// The work order: a column for each stage, and an arrow to each task from what it waits for.

import { s } from "../dom.js";
import { stageName } from "../format.js";
import { CARD_WIDTH, layOut } from "./layers.js";
import { card, line, measureCard, picture } from "./shapes.js";

const ROW_GAP = 12;
const HEADING_HEIGHT = 30;

export function drawPlan(tasks) {
  const stages = [...new Set(tasks.map((task) => task.stage))];
  const nodeOf = (task) => ({ task, column: stages.indexOf(task.stage), box: measureCard(task, CARD_WIDTH, 3) });
  const nodes = new Map(tasks.map((task) => [task.id, nodeOf(task)]));
  // The tasks of a loop share a stage, and the loop has a drawing of its own.
  const edges = tasks
    .flatMap((task) => task.waits_for.map(({ id }) => ({ from: nodes.get(id), to: nodes.get(task.id) })))
    .filter(({ from, to }) => from?.column < to.column);
  const boxes = layOut([...nodes.values()], edges, ROW_GAP);

  const top = Math.min(...boxes.map((box) => box.y - box.height / 2)) - HEADING_HEIGHT / 2;
  const headings = stages.map((stage) => {
    const { x } = [...nodes.values()].find((node) => node.task.stage === stage).box;
    return { stage, x, y: top, width: CARD_WIDTH, height: HEADING_HEIGHT };
  });
  return picture(
    [...boxes, ...headings],
    headings.map(({ stage, x, y }) => s("text", { class: stage ? "stage-name" : "stage-name ready", x, y }, stageName(stage))),
    edges.map((edge) => line(edge.course, "forward")),
    [...nodes.values()].map(({ task, box }) => card(box, task, { key: task.id, kind: kindOf(task) })),
  );
}

function kindOf({ in_loop: isInLoop, stage }) {
  if (isInLoop) return "stuck";
  return stage === 0 ? "end" : "";
}
