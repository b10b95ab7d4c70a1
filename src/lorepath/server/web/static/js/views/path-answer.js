// A path search's answer: the paths drawn and listed, or why there are none, and what the ends share.

import { change, current } from "../address.js";
import { hopBadge, memoryLink, tagLinks } from "../controls/badges.js";
import { button, h } from "../dom.js";
import { drawPaths } from "../drawing/paths.js";
import { counted } from "../format.js";
import { state } from "../states.js";
import { hopOf, store } from "../store.js";

const CONSTRAINTS = ["via", "through", "direction", "date", "avoid"];

export function pathsFound(result, memories, stage, params) {
  const avoid = (id) => change({ avoid: [...new Set([...current().params.getAll("avoid"), id])] });
  const paths = result.impliedPaths ?? result.paths;
  stage.show(drawPaths(paths, memories, avoid), result.pathExists ? caption(result, params) : impliedCaption(paths), `${result.from.name} to ${result.to.name}`);
  const depth = result.suggestedMaxDepth;
  return [
    (result.searchStats.truncated || !result.pathExists) &&
      h("p", { class: "note" }, result.suggestion ?? "The search was cut short.", depth && [" ", button(`Search ${depth} hops deep`, () => change({ depth }), { class: "button small" })]),
    remark(result),
    stage.element,
    inCommon(result.shared),
    h("ol", { class: "routes", "aria-label": result.pathExists ? "The paths" : "The implied paths" }, paths.map((path, index) => route(path, index, stage))),
  ];
}

const remark = ({ note }) => note && h("p", { class: "note" }, note);

const impliedCaption = (paths) => [h("strong", {}, counted(paths.length, "implied path")), " · Dashed lines come from what the texts name. Nobody has made those links."];

function caption({ paths, hasMore, shortestDistance }, params) {
  const count = counted(paths.length, "path");
  const first = paths.length > 1 ? `The first ${count}` : "The first path";
  const isOnly = paths.length === 1 && !hasMore;
  const shortest = `${isOnly ? "" : "the shortest has "}${counted(shortestDistance, "hop")}.`;
  const order = params.get("prefer") === "specific" && !isOnly && " Those that keep away from hubs come first.";
  const hint = paths.some((path) => path.distance > 1) && " Click a node to route around it.";
  return [h("strong", {}, hasMore ? first : count), hasMore && ", and there are more", ` · ${shortest}`, order, hint];
}

function route({ distance, hops }, index, stage) {
  const [trace, untrace] = [() => stage.drawing.trace(index), () => stage.drawing.trace(null)];
  const steps = hops.map(({ node, relation }) => [
    relation && hopBadge(hopOf(relation)),
    memoryLink(node.id, node.name, { "data-key": `route ${index} ${node.id}` }),
  ]);
  return h(
    "li",
    { mouseenter: trace, mouseleave: untrace, focusin: trace, focusout: untrace },
    h("span", { class: "count" }, counted(distance, "hop")),
    h("div", { class: "chain" }, steps),
    hops.map(evidence),
  );
}

/** Show a link's evidence (its sentence or context), after the name of the memory that contains it. */
function evidence({ node, relation }, step, hops) {
  if (!relation?.evidence || relation.type === "overlap") return null;
  const holder = relation.direction === "out" ? hops[step - 1].node : node;
  return h("p", { class: "evidence" }, !relation.evidence.startsWith(holder.name) && h("bdi", {}, holder.name), h("q", { dir: "auto" }, relation.evidence));
}

function inCommon({ tags, fields }) {
  if (!tags.length && !fields.length) return null;
  const field = ({ label, value }) => h("span", { class: "tag" }, h("bdi", {}, label), ": ", h("bdi", {}, value));
  return h("p", { class: "shared tags" }, h("span", { class: "quiet" }, "Both have"), tagLinks(tags), fields.map(field));
}

export function noPath({ reason, suggestion, suggestedMaxDepth, shared, note }, ends, params) {
  const strays = ends.filter((end) => end.links === 0).map((end) => `“${end.title}” has no links. `);
  const canGoDeeper = reason === "unknown" && Number(params.get("depth")) !== store.max_depth;
  const depth = suggestedMaxDepth ?? (canGoDeeper && store.max_depth);
  const avoided = params.getAll("avoid");
  const constraints = CONSTRAINTS.filter((name) => params.get(name));
  const drop = () => change(Object.fromEntries(constraints.map((name) => [name, ""])));
  const constrained = reason !== "disconnected" && constraints.length > 0;
  const none = state(
    "apart",
    reason === "truncated" ? "The search was cut short" : "No path",
    strays.join("") + suggestion,
    depth && button(`Search ${depth} hops deep`, () => change({ depth }), { class: "button primary" }),
    constrained && avoided.length > 0 && button("Stop avoiding the last node", () => change({ avoid: avoided.slice(0, -1) })),
    constrained && button("Drop the constraints", drop),
  );
  return [none, remark({ note }), inCommon(shared)];
}
