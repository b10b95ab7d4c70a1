// The badges and links shown beside a memory's title.

import { addressOf, memoryAddress } from "../address.js";
import { h } from "../dom.js";
import { clock, day, typeName } from "../format.js";

export const typeBadge = (type) => h("span", { class: "type", "data-type": type }, typeName(type));

export const tagLinks = (tags) =>
  tags.map((tag) => h("a", { class: "tag", href: addressOf("search", { tag }) }, `#${tag}`));

export const memoryLink = (id, title, attributes = {}) => h("a", { href: memoryAddress(id), ...attributes }, h("bdi", {}, title));

/** Status badges: done, solved, replaced, stale, claimed, taken in a plan, and the number of parts done. */
export const standingMarks = ({ status, solved_by: solutions, superseded_by: successor, stale, claimed_by: claimant, claimed_until: until, plan_status: taken, parts_done: done, parts_total: parts }) => [
  status === "done" && h("span", { class: "mark done" }, "done"),
  ...(solutions ?? []).map(({ id, name }) => h("span", { class: "mark done" }, "solved by ", memoryLink(id, name))),
  successor && h("span", { class: "mark replaced" }, "replaced by ", memoryLink(successor.id, successor.name)),
  stale && h("span", { class: "mark stale", title: stale.join(" ") }, "stale"),
  claimant && h("span", { class: "mark claimed", title: until }, "claimed by ", h("bdi", {}, claimant), ` until ${clock(until)}`),
  taken && h("span", { class: "mark claimed" }, h("bdi", {}, taken), " in the plan"),
  parts > 0 && h("span", { class: "mark parts" }, `${done} of ${parts} parts done`),
];

/** Explain why a memory may be out of date. Names between backticks in the reasons are shown as code. */
export function staleNote({ stale }) {
  const parts = stale?.join(" ").split("`");
  return stale && h("p", { class: "why" }, "May be out of date: ", parts.map((part, index) => (index % 2 ? h("code", {}, part) : part)));
}

export const projectLink = (project) => project && h("a", { class: "mark", href: addressOf("search", { project }) }, h("bdi", {}, project));

export const time = (moment) => h("time", { datetime: moment, title: moment }, day(moment));

/** A link's name, with an arrow that points `forward`, `back` or nowhere. */
export const hopBadge = ({ label, arrow }) =>
  h("span", { class: "hop" }, arrow === "back" && "← ", h("bdi", {}, label), arrow === "forward" && " →");
