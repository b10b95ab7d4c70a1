// Loops, each drawn with the links whose ending opens it. The address lists those that are shown `whole`.

import { change, current } from "../address.js";
import { hopBadge, memoryLink } from "../controls/badges.js";
import { button, h } from "../dom.js";
import { drawRing, drawTrack, MOST_STOPS } from "../drawing/loop.js";
import { saveButton } from "../drawing/save.js";
import { counted, number } from "../format.js";
import { command } from "../states.js";
import { hopOf } from "../store.js";

const CUTS_SHOWN = 8;

export const loopFigures = (cycles, params) => h("div", { class: "loops" }, cycles.map((cycle) => figure(cycle, params)));

function figure(cycle, params) {
  const name = `${cycle.type} ${cycle.nodes.length} ${cycle.nodes[0].id}`;
  const isLong = cycle.nodes.length > MOST_STOPS;
  const isWhole = isLong && params.getAll("whole").includes(name);
  const toggle = () => {
    const others = current().params.getAll("whole").filter((other) => other !== name);
    // The part that was pressed goes, so the focus moves first to the button that stays.
    element.querySelector("figcaption button").focus({ preventScroll: true });
    change({ whole: isWhole ? others : [...others, name] }, { replace: true });
  };
  const picture = isWhole ? drawTrack(cycle) : drawRing(cycle, toggle);
  const size = h("strong", {}, counted(cycle.nodes.length, "memory", "memories"));
  const group = cycle.group_size > cycle.nodes.length && ` · in a group of ${number(cycle.group_size)} that all reach each other`;
  const tools = h(
    "div",
    { class: "tools" },
    isLong && button(isWhole ? "Shorten" : "Show all", toggle, { "data-key": `whole ${name}` }),
    saveButton(() => [picture, `${cycle.type} cycle`]),
  );
  const element = h(
    "figure",
    { class: "stage" },
    h("figcaption", {}, h("p", {}, size, group), tools),
    h("div", { class: "canvas" }, picture),
    h("div", { class: "about" }, (cycle.relations || picture.querySelector("[data-whole]")) && members(cycle), cuts(cycle)),
  );
  return element;
}

/** In words, where the drawing had to cut a name, or can't show that the links are of several types. */
function members({ type, nodes, relations }) {
  const hop = (index) => hopBadge(hopOf(relations?.[index] ?? { type, direction: "out" }));
  return h("p", { class: "chain" }, nodes.map((node, index) => [memoryLink(node.id, node.name), hop(index)]), "back to the start");
}

function cuts({ cuts: links }) {
  if (!links?.length) return null;
  const row = (link) =>
    h(
      "li",
      { class: "chain" },
      memoryLink(link.from_memory_id, link.from_title),
      hopBadge(hopOf({ type: link.type, direction: "out", label: link.label })),
      memoryLink(link.to_memory_id, link.to_title),
    );
  const [first, rest] = [links.slice(0, CUTS_SHOWN), links.slice(CUTS_SHOWN)];
  return h(
    "section",
    { class: "cuts" },
    h("h3", {}, links.length === 1 ? "To open it, end this link" : `To open it, end these ${number(links.length)} links`),
    h("ul", {}, first.map(row)),
    rest.length > 0 && h("p", { class: "quiet" }, `And ${number(rest.length)} more, which `, command("lorepath detect-cycles --mixed --cuts"), " lists."),
  );
}
