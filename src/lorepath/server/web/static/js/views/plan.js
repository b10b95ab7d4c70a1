// The open tasks and problems in stages, with what is ready, and the loops that hold some up for good.

import { change } from "../address.js";
import { ask, glanceAtNames } from "../api.js";
import { memoryLink } from "../controls/badges.js";
import { fieldRow, projectField } from "../controls/fields.js";
import { pager, pageWanted, range } from "../controls/pager.js";
import { Picker } from "../controls/picker.js";
import { h, setTitle } from "../dom.js";
import { drawPlan } from "../drawing/plan.js";
import { Stage } from "../drawing/stage.js";
import { counted, number, stageName } from "../format.js";
import { load, state } from "../states.js";
import { loopFigures } from "./loops.js";

const PAGE_SIZE = 40;

export function planView() {
  const goal = new Picker("Goal", (id) => change({ goal: id, page: "" }), "All open work");
  const fields = fieldRow(projectField());
  const stage = new Stage("Plan");
  const answer = h("div", { class: "answer" });
  const lead = h("p", {}, "Open tasks and problems, each after all that it waits for.");

  async function build(params, signal) {
    goal.show((await glanceAtNames([params.get("goal")], signal))[0]);
    const page = await ask("plan", { ...pageWanted(params, PAGE_SIZE), whole: "" }, signal, params);
    if (!page.total_count) return nothingOpen(page);
    if (!page.results.length) return pager(page);
    const caption = [h("strong", { tabindex: -1, "data-key": "total" }, range(page), `${number(page.total_count)} open`), ". An arrow leads to what has to wait."];
    stage.show(drawPlan(page.results), caption, `Plan ${params.get("goal") ?? ""} ${params.get("page") ?? ""}`);
    return [stage.element, stages(page.results), pager(page), loops(page, params)];
  }

  return {
    element: h(
      "section",
      { class: "plan sheet" },
      h("header", {}, h("div", {}, h("h1", {}, "Plan"), lead), h("div", { class: "scope" }, goal.element, fields.element)),
      answer,
    ),
    show(params, signal) {
      setTitle("Plan");
      fields.show(params);
      return load(answer, signal, () => build(params, signal));
    },
  };
}

function stages(tasks) {
  const row = (task) => {
    const awaited = task.waits_for.map((node) => node.name).join(", ");
    const unnamed = task.waits_for_total ? ` and ${number(task.waits_for_total - task.waits_for.length)} more` : "";
    return h(
      "li",
      {},
      memoryLink(task.id, task.title),
      task.in_loop && h("span", { class: "mark stuck" }, "in a loop"),
      awaited && h("small", {}, `waits for ${awaited}${unnamed}`),
    );
  };
  const byStage = [...Map.groupBy(tasks, (task) => task.stage)];
  const section = ([stage, its]) => h("section", { class: stage ? null : "ready" }, h("h2", {}, stageName(stage)), h("ul", {}, its.map(row)));
  return h("div", { class: "stages" }, byStage.map(section));
}

function loops({ loops: first, loops_total: count }, params) {
  if (!count) return null;
  const heading = count > first.length ? `The first ${first.length} of ${counted(count, "loop")}` : counted(count, "loop");
  return h("section", { class: "stuck-work" }, h("h2", {}, `${heading}, in which nothing can start`), loopFigures(first, params));
}

const nothingOpen = ({ note }) =>
  state("tree", "Nothing is open", note ?? "Tasks and unsolved problems stand here, in the order of their DEPENDS_ON, REQUIRES and BLOCKS links.");
