// The lists of a memory's current links, backlinks and implied links, and its outline.

import { ask, glance } from "../api.js";
import { hopBadge, memoryLink } from "../controls/badges.js";
import { innerPager, pageWanted } from "../controls/pager.js";
import { h } from "../dom.js";
import { number, trailOf } from "../format.js";
import { hopKind, hopOf } from "../store.js";
import { actionButton } from "../writing.js";

const PAGE_SIZE = 20;

export const linkSections = ({ id }, params, signal) =>
  Promise.all([linkSection("Links", id, params, signal), linkSection("Backlinks", id, params, signal)]);

async function linkSection(heading, id, params, signal) {
  const name = heading.toLowerCase();
  const isBack = name === "backlinks";
  const steps = params.getAll(name);
  const page = await ask("links", { id, back: isBack && 1, ...pageWanted(steps, PAGE_SIZE) }, signal);
  const otherOf = (link) => (isBack ? link.from_memory_id : link.to_memory_id);
  const others = await glance(page.results.map(otherOf), signal);
  const row = (link) => linkRow(link, id, link.evidence, trailOf(others.get(otherOf(link)) ?? {}), unlinkButton(link));
  return h(
    "section",
    { "data-anchor": name },
    h("h2", {}, `${heading} `, h("span", { class: "count" }, number(page.total_count))),
    innerPager(page, name, steps),
    h("ul", { class: "links" }, page.results.map(row)),
    page.total_count === 0 && h("p", { class: "quiet" }, isBack ? "Nothing links to it." : "It links to nothing."),
  );
}

/** A mirrored link has no button, since it can be removed only in its source. */
export function unlinkButton({ id, owner, ends_for_good: isFinal }) {
  const button = !owner && actionButton("Unlink", "unlink", { id }, { class: "button small", "data-key": `unlink ${id}` });
  return button && [button, isFinal && h("small", { class: "final quiet" }, "Unlinking can't be undone: the link would close a cycle.")];
}

export function linkRow(link, id, remark, place = null, action = null) {
  const out = link.from_memory_id === id;
  const direction = out ? "out" : "in";
  const [other, title] = out ? [link.to_memory_id, link.to_title] : [link.from_memory_id, link.from_title];
  return h(
    "li",
    { class: link.valid_until && "ended", "data-anchor": link.id },
    hopBadge(hopOf({ type: hopKind(link.type, direction), direction, label: link.label })),
    h("div", {}, place && h("p", { class: "place" }, place), memoryLink(other, title), remark && h("small", { dir: "auto" }, remark)),
    action,
  );
}

export function impliedSection({ implied_links: hops }) {
  if (!hops?.length) return null;
  const row = ({ node, relation }) =>
    h(
      "li",
      {},
      hopBadge(hopOf(relation)),
      h("div", {}, memoryLink(node.id, node.name, { "data-key": `implied ${node.id}` }), relation.type === "mention" && h("small", { dir: "auto" }, relation.evidence)),
    );
  return h("section", { "data-anchor": "implied" }, h("h2", {}, "Implied links"), h("ul", { class: "links" }, hops.map(row)));
}

/** List a node's descendants, in the order that they have in the source. */
export function outlineSection({ outline, note }) {
  if (!outline?.length) return null;
  const row = ({ id, title, depth }) => h("li", { "data-depth": depth }, memoryLink(id, title, { "data-key": `outline ${id}` }));
  return h("section", { "data-anchor": "outline" }, h("h2", {}, "Outline"), h("ol", { class: "outline" }, outline.map(row)), note && h("p", { class: "quiet" }, note));
}
