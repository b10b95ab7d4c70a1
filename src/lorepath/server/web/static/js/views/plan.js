// The Plan view: the deadlocks in the way, the open tasks and problems by stage, and other projects' deadlocks.

import { change, changed } from "../address.js";
import { ask, glanceAtNames } from "../api.js";
import { memoryLink, standingMarks } from "../controls/badges.js";
import { choiceField, fieldRow, projectField, textField } from "../controls/fields.js";
import { emptiedList, pager, pageWanted, range } from "../controls/pager.js";
import { Picker } from "../controls/picker.js";
import { h, setTitle } from "../dom.js";
import { drawPlan } from "../drawing/plan.js";
import { Stage } from "../drawing/stage.js";
import { counted, number, stageName } from "../format.js";
import { load, state } from "../states.js";
import { loopFigures } from "./loops.js";

const PAGE_SIZE = 40;
const FINDS_WORK = "Find looks only in tasks and problems, unless Show is All types.";

export function planView() {
  const goal = new Picker("Goal", { onPick: (id) => change({ goal: id, page: "" }), placeholder: "All open work" });
  const fields = fieldRow(
    projectField((params) => !params.get("goal")),
    textField("Find", "find", "Words of a task"),
    choiceField("Show", "all", [["", "Tasks and problems"], ["1", "All types"]]),
  );
  const stage = new Stage("Plan");
  const answer = h("div", { class: "answer" });
  const lead = h("p", {}, "Open tasks and problems, each after all that it waits for.");

  async function build(params, signal) {
    goal.show((await glanceAtNames([params.get("goal")], signal))[0]);
    const page = await ask("plan", { ...pageWanted(params.getAll("page"), PAGE_SIZE), whole: "", group: "" }, signal, params);
    if (!page.total_count) return emptiedList() || nothingOpen(page, params);
    if (!page.results.length) return pager(page);
    const count = `${number(page.total_count)} ${params.get("find") ? "found" : "open"}`;
    const caption = [h("strong", { tabindex: -1, "data-key": "total" }, range(page), count), ". An arrow points from a blocker to the task that waits for it."];
    const scope = ["goal", "project", "find", "all", "page"].map((name) => params.getAll(name));
    stage.show(drawPlan(page.results), caption, "Plan", JSON.stringify(scope));
    const hint = params.get("find") && !params.get("all") && h("p", { class: "quiet" }, `${FINDS_WORK} `, allTypes("Look in all types"));
    const { loops, loops_total: all, loops_in_the_way: near } = page;
    const [above, below] = [deadlocks(loops.slice(0, near), near, "", params), deadlocks(loops.slice(near), all - near, " in other projects", params)];
    return [above, hint, stage.element, stages(page.results), pager(page), below];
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
    const awaited = task.waits_for.map((node, index) => [index > 0 && ", ", memoryLink(node.id, node.name, { "data-key": `${task.id} awaits ${node.id}` })]);
    const unnamed = task.waits_for_total ? ` and ${number(task.waits_for_total - task.waits_for.length)} more` : "";
    return h(
      "li",
      { "data-anchor": task.id },
      memoryLink(task.id, task.title),
      task.in_loop && h("span", { class: "mark stuck" }, "deadlock"),
      standingMarks(task),
      awaited.length > 0 && h("small", {}, "waits for ", awaited, unnamed),
    );
  };
  const byStage = [...Map.groupBy(tasks, (task) => task.stage)];
  const section = ([stage, its]) => h("section", { class: stage ? null : "ready" }, h("h2", {}, stageName(stage)), h("ul", {}, its.map(row)));
  return h("div", { class: "stages" }, byStage.map(section));
}

function deadlocks(first, count, where, params) {
  if (!first.length) return null;
  const heading = count > first.length ? `The first ${first.length} of ${counted(count, "deadlock")}` : counted(count, "deadlock");
  return h("section", { class: "stuck-work" }, h("h2", {}, `${heading}${where}: each waits for the next, so none can start`), loopFigures(first, params));
}

const allTypes = (text) => h("a", { class: "button", href: changed({ all: 1, page: "" }) }, text);

function nothingOpen({ note }, params) {
  const isWorkOnly = !params.get("all");
  if (params.get("find")) return state("lost", "Nothing matches", `No open work here has these words. ${isWorkOnly ? FINDS_WORK : ""}`, isWorkOnly && allTypes("Look in all types"));
  const usual = "Tasks and unsolved problems are listed here, in the order of their DEPENDS_ON, REQUIRES and BLOCKS links.";
  return state("tree", "Nothing is open", note ?? usual, isWorkOnly && allTypes("Order all types, as for an imported list"));
}
