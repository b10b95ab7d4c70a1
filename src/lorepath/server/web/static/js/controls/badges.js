// The small marks that stand beside a memory's title.

import { addressOf, memoryAddress } from "../address.js";
import { h } from "../dom.js";
import { day, typeName } from "../format.js";

export const typeBadge = (type) => h("span", { class: "type", "data-type": type }, typeName(type));

export const tagLinks = (tags) =>
  tags.map((tag) => h("a", { class: "tag", href: addressOf("search", { tag }) }, `#${tag}`));

export const memoryLink = (id, title, attributes = {}) => h("a", { href: memoryAddress(id), ...attributes }, h("bdi", {}, title));

/** That it is done, and that another has taken its place. */
export const standingMarks = ({ status, superseded_by: successor }) => [
  status === "done" && h("span", { class: "mark done" }, "done"),
  successor && h("span", { class: "mark replaced" }, "replaced by ", memoryLink(successor.id, successor.name)),
];

export const projectLink = (project) => project && h("a", { class: "mark", href: addressOf("search", { project }) }, h("bdi", {}, project));

export const time = (moment) => h("time", { datetime: moment, title: moment }, day(moment));

/** A link's name, with an arrow that points `forward`, `back` or nowhere. */
export const hopBadge = ({ label, arrow }) =>
  h("span", { class: "hop" }, arrow === "back" && "← ", h("bdi", {}, label), arrow === "forward" && " →");
