// A path search's answer: the paths drawn and listed, or why there are none.

import { change, current, memoryAddress } from "../address.js";
import { hopBadge } from "../controls/badges.js";
import { button, h } from "../dom.js";
import { drawPaths } from "../drawing/paths.js";
import { counted } from "../format.js";
import { state } from "../states.js";
import { hopOf, store } from "../store.js";

const CONSTRAINTS = ["via", "through", "direction", "date", "avoid"];

export function pathsFound(result, memories, stage) {
  const avoid = (id) => change({ avoid: [...new Set([...current().params.getAll("avoid"), id])] });
  const drawing = drawPaths(result.paths, memories, avoid);
  stage.show(drawing, caption(result), `${result.from.name} to ${result.to.name}`);
  return [
    result.searchStats.truncated && h("p", { class: "note" }, result.suggestion ?? "The search was cut short."),
    stage.element,
    h("ol", { class: "routes", "aria-label": "The paths" }, result.paths.map((path, index) => route(path, index, drawing))),
  ];
}

function caption({ paths, hasMore, shortestDistance }) {
  const count = counted(paths.length, "path");
  const shortest = `${paths.length > 1 ? "the shortest has " : ""}${counted(shortestDistance, "hop")}`;
  const hint = paths.some((path) => path.distance > 1) && " Click a node to route around it.";
  return [h("strong", {}, hasMore && paths.length > 1 ? `The first ${count}` : count), ` · ${shortest}.`, hint];
}

function route({ distance, hops }, index, drawing) {
  const [trace, untrace] = [() => drawing.trace(index), () => drawing.trace(null)];
  const steps = hops.map(({ node, relation }) => [
    relation && hopBadge(hopOf(relation)),
    h("a", { href: memoryAddress(node.id), title: node.name }, h("bdi", {}, node.name)),
  ]);
  return h(
    "li",
    { mouseenter: trace, mouseleave: untrace, focusin: trace, focusout: untrace },
    h("span", { class: "count" }, counted(distance, "hop")),
    h("div", {}, steps),
  );
}

export function noPath({ reason, suggestion, suggestedMaxDepth }, params) {
  const canGoDeeper = reason === "unknown" && Number(params.get("depth")) !== store.max_depth;
  const depth = suggestedMaxDepth ?? (canGoDeeper && store.max_depth);
  const avoided = params.getAll("avoid");
  const constraints = CONSTRAINTS.filter((name) => params.get(name));
  const drop = () => change(Object.fromEntries(constraints.map((name) => [name, ""])));
  const constrained = reason !== "disconnected" && constraints.length > 0;
  return state(
    "apart",
    reason === "truncated" ? "The search was cut short" : "No path",
    suggestion,
    depth && button(`Search ${depth} hops deep`, () => change({ depth }), { class: "button primary" }),
    constrained && avoided.length > 0 && button("Undo the last detour", () => change({ avoid: avoided.slice(0, -1) })),
    constrained && button("Drop the constraints", drop),
  );
}
