// The small marks that stand beside a memory's title.

import { addressOf } from "../address.js";
import { h } from "../dom.js";
import { day, typeName } from "../format.js";

export const typeBadge = (type) => h("span", { class: "type", "data-type": type }, typeName(type));

export const tagLinks = (tags) =>
  tags.map((tag) => h("a", { class: "tag", href: addressOf("search", { tag }) }, `#${tag}`));

export const time = (moment) => h("time", { datetime: moment, title: moment }, day(moment));

/** A link's name, with an arrow that points `forward`, `back` or nowhere. */
export const hopBadge = ({ label, arrow }) =>
  h("span", { class: "hop" }, arrow === "back" && "← ", h("bdi", {}, label), arrow === "forward" && " →");
