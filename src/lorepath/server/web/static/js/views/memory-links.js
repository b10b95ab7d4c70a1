// A memory's current links as text, and what stands under it.

import { hopBadge, memoryLink } from "../controls/badges.js";
import { h } from "../dom.js";
import { number } from "../format.js";
import { hopKind, hopOf } from "../store.js";

export function linksSection({ id, relationships: links, relationships_total: total }) {
  const rest = total - links.length;
  return h(
    "section",
    {},
    h("h2", {}, "Links ", h("span", { class: "count" }, number(total))),
    h("ul", { class: "links" }, links.map((link) => linkRow(link, id))),
    total === 0 && h("p", { class: "quiet" }, "No current links."),
    rest > 0 && h("p", { class: "quiet" }, `And ${number(rest)} more. The history lists them all.`),
  );
}

export function linkRow(link, id, remark = link.context) {
  const out = link.from_memory_id === id;
  const direction = out ? "out" : "in";
  const [other, title] = out ? [link.to_memory_id, link.to_title] : [link.from_memory_id, link.from_title];
  return h(
    "li",
    { class: link.valid_until && "ended", "data-anchor": link.id },
    hopBadge(hopOf({ type: hopKind(link.type, direction), direction, label: link.label })),
    h("div", {}, memoryLink(other, title), remark && h("small", {}, remark)),
  );
}

/** In the order of its source. */
export function outlineSection({ outline, note }) {
  if (!outline?.length) return null;
  const row = ({ id, title, depth }) => h("li", { "data-depth": depth }, memoryLink(id, title, { "data-key": `outline ${id}` }));
  return h("section", {}, h("h2", {}, "Outline"), h("ol", { class: "outline" }, outline.map(row)), note && h("p", { class: "quiet" }, note));
}
