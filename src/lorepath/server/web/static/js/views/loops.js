// Figures of cycles, each with the links to remove to break it. The `whole` parameter lists the expanded ones.

import { change, current } from "../address.js";
import { hopBadge, memoryLink } from "../controls/badges.js";
import { button, h } from "../dom.js";
import { drawRing, drawTrack, MOST_STOPS } from "../drawing/loop.js";
import { saveButton } from "../drawing/save.js";
import { wholeTextOf } from "../drawing/stage.js";
import { counted, number } from "../format.js";
import { command } from "../states.js";
import { hopOf } from "../store.js";
import { unlinkButton } from "./memory-links.js";

export const loopFigures = (cycles, params) => h("div", { class: "loops" }, cycles.map((cycle) => figure(cycle, params)));

function figure(cycle, params) {
  const name = `${cycle.type} ${cycle.nodes.length} ${cycle.nodes[0].id}`;
  const isLong = cycle.nodes.length > MOST_STOPS;
  const isWhole = isLong && params.getAll("whole").includes(name);
  const toggle = () => {
    // The clicked gap disappears on expanding, so first move the focus to the toggle button.
    element.querySelector("figcaption button").focus({ preventScroll: true });
    showOrHide("whole", name, !isWhole);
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
  const canvas = h("div", { class: "canvas" }, picture);
  const element = h(
    "figure",
    { class: "stage ring" },
    h("figcaption", {}, h("p", {}, size, group), tools),
    h("div", { class: "framed" }, canvas, wholeTextOf(canvas)),
    h("div", { class: "about" }, (cycle.relations || picture.querySelector("[data-whole]")) && members(cycle), cuts(cycle), groupCuts(cycle, name, params)),
  );
  return element;
}

function showOrHide(parameter, name, isShown) {
  const others = current().params.getAll(parameter).filter((other) => other !== name);
  change({ [parameter]: isShown ? [...others, name] : others }, { replace: true });
}

/** List the cycle as text. Used when the drawing truncates a name or has links of several types. */
function members({ type, nodes, relations }) {
  const hop = (index) => hopBadge(hopOf(relations?.[index] ?? { type, direction: "out" }));
  return h("p", { class: "chain" }, nodes.map((node, index) => [memoryLink(node.id, node.name), hop(index)]), "back to the start");
}

const these = (count) => (count === 1 ? "this link" : `these ${number(count)} links`);

function cuts({ cuts: links }) {
  const advice = links.some((link) => link.owner) ? `${these(links.length)} must be removed by editing the source` : `end ${these(links.length)}`;
  return links.length > 0 && h("section", { class: "cuts" }, h("h3", {}, `To break this cycle, ${advice}`), h("ul", {}, links.map(cutRow)));
}

/** List the links that break every cycle in the group, if removing this cycle's own links is not enough. */
function groupCuts({ cuts: own, group_cuts: links, group_cuts_total: count }, name, params) {
  if (count <= own.length && links.every((link) => own.some(({ id }) => id === link.id))) return null;
  const isOpen = params.getAll("group").includes(name);
  const toggle = ({ target }) => target.open === isOpen || showOrHide("group", name, target.open);
  return h(
    "details",
    { class: "group-cuts", open: isOpen, toggle },
    h("summary", { "data-key": `group ${name}` }, `To break every cycle in its group, remove ${these(count)}`),
    isOpen && h("ul", {}, links.map(cutRow)),
    isOpen && count > links.length && h("p", { class: "quiet" }, `And ${number(count - links.length)} more, which `, command("lorepath detect-cycles --mixed --cuts --json"), " lists."),
  );
}

const cutRow = (link) =>
  h(
    "li",
    { class: "chain" },
    memoryLink(link.from_memory_id, link.from_title),
    hopBadge(hopOf({ type: link.type, direction: "out", label: link.label })),
    memoryLink(link.to_memory_id, link.to_title),
    unlinkButton(link),
    link.owner && h("small", { class: "quiet" }, link.owner_type === "tana_node" ? "Edit in Tana: " : "Edit the note ", memoryLink(link.owner.id, link.owner.name)),
  );
