// The lists beside the overview's map: the first rows of each, one list in pages, or an open theme.

import { changed } from "../address.js";
import { memoryLink } from "../controls/badges.js";
import { pager } from "../controls/pager.js";
import { button, h } from "../dom.js";
import { colourOf } from "../drawing/map.js";
import { counted, number } from "../format.js";
import { store } from "../store.js";
import { attempt, once } from "../writing.js";

const FIRST_ROWS = 5;
const KINDS_OF_EVIDENCE = { mention: "Mention", overlap: "Overlap", neighbours: "Neighbours" };

// By the list's name in the address: its heading, what it holds, what to say when it is empty, and its row.
export const LISTS = new Map([
  ["themes", { heading: "Themes", about: "Groups that are densely linked.", none: "No memories are linked yet.", row: themeRow }],
  ["missing-links", { heading: "Missing links", about: "Pairs that look related, but have no link.", none: "None to suggest.", row: missingRow }],
  ["hubs", { heading: "Hubs", about: "The most linked memories.", none: "No memory is linked with more than one other.", row: (hub) => entryRow("hub", hub, counted(hub.links, "link")) }],
  ["bridges", { heading: "Bridges", about: "Memories that join two themes.", none: "No memory joins two themes.", row: bridgeRow }],
  ["orphans", { heading: "Orphans", about: "Memories with no stated link.", none: "Every memory has a link.", row: (orphan) => entryRow("orphan", orphan) }],
  ["unwritten", { heading: "Unwritten", about: "Notes that are linked to, but don't exist yet.", none: "No link leads to an unwritten note.", row: (note) => entryRow("unwritten", note, `from ${counted(note.links, "note")}`) }],
]);

const panelAddress = (values) => changed({ list: "", theme: "", page: "", ...values });

/** A theme is addressed by its central memory, since its number and name may change with any write. */
export const themeAddress = (theme) => panelAddress({ theme: theme.central[0].id });

export const backLink = () => h("a", { class: "back", href: panelAddress(), "data-key": "all lists" }, "← All lists");

export function firstOfEach(overview) {
  return [...LISTS].map(([name, { heading, about, none, row }]) => {
    const field = name.replace("-", "_");
    const [rows, count] = [overview[field].slice(0, FIRST_ROWS), overview.totals[field]];
    const label = `See all ${number(count)} ${heading.toLowerCase()}`;
    const all = count > rows.length && h("a", { class: "all", href: panelAddress({ list: name }), "aria-label": label }, "See all");
    return section(name, [title(heading, count), all], count ? about : none, h("ol", {}, rows.map(row)));
  });
}

export function wholeList(name, page) {
  const { heading, about, none, row } = LISTS.get(name);
  return [backLink(), section(name, title(heading, page.total_count), page.total_count ? about : none, h("ol", {}, page.results.map(row)), pager(page))];
}

/** `members` is a page of ids, and `cards` has their titles by id. */
export function openTheme({ theme, members }, cards, overview) {
  const present = members.results.map((id) => cards.get(id)).filter(Boolean);
  const rows = present.map((card) => entryRow("member", card, card.role || card.trail?.at(-1)));
  const heading = h("h2", { tabindex: -1 }, dot(theme.number), h("bdi", {}, theme.name));
  const about = `${counted(theme.size, "memory", "memories")}, the most linked first.`;
  return [backLink(), section("members", heading, about, h("ol", {}, rows), pager(members)), joinsOf(theme, overview)];
}

function joinsOf(theme, { joins, themes }) {
  const its = joins.filter((join) => join.theme_numbers.includes(theme.number)).sort((a, b) => b.links - a.links);
  const row = ({ theme_numbers: numbers, links, bridge }) => {
    const other = themes.find((one) => one.number !== theme.number && numbers.includes(one.number));
    const through = h("small", {}, "through ", memoryLink(bridge.id, bridge.title, { "data-key": `join ${numbers}` }));
    return h("li", { "data-anchor": `join ${numbers}` }, themeLink(other), aside(counted(links, "link")), through);
  };
  return its.length > 0 && section("joins", title("Joined to", its.length), null, h("ol", {}, its.map(row)));
}

const section = (name, heading, about, ...content) =>
  h("section", { class: "listing", "data-list": name }, h("header", {}, heading), about && h("p", { class: "quiet" }, about), content);

const title = (text, count) => h("h2", { tabindex: -1 }, `${text} `, h("span", { class: "count" }, number(count)));
const aside = (text) => text && h("span", { class: "count" }, h("bdi", {}, text));
const dot = (themeNumber) => h("span", { class: "dot", "data-colour": colourOf(themeNumber) });
const themeLink = (theme) => h("a", { class: "named", href: themeAddress(theme), "data-key": `theme ${theme.number}` }, dot(theme.number), h("bdi", {}, theme.name));

function entryRow(kind, { id, title: text }, detail) {
  return h("li", { "data-anchor": `${kind} ${id}` }, memoryLink(id, text, { "data-key": `${kind} ${id}` }), aside(detail));
}

function themeRow(theme) {
  const central = theme.central.map(({ id, title: text }, index) => [index > 0 && " · ", memoryLink(id, text, { "data-key": `central ${id}` })]);
  return h("li", { "data-anchor": `theme ${theme.number}` }, themeLink(theme), aside(counted(theme.size, "memory", "memories")), h("small", {}, central));
}

function bridgeRow({ id, title: text, themes, theme_numbers: numbers }) {
  const key = `bridge ${id} ${numbers}`;
  const ends = themes.map((name, index) => h("span", {}, dot(numbers[index]), h("bdi", {}, name)));
  return h("li", { "data-anchor": key }, memoryLink(id, text, { "data-key": key }), h("small", { class: "joined" }, ends[0], h("span", { class: "unseen" }, " and "), ends[1]));
}

function missingRow({ from, to, kind, evidence }) {
  const key = `missing ${from.id} ${to.id}`;
  const end = ({ id, title: text }) => memoryLink(id, text, { "data-key": `${key} ${id}` });
  const choice = (text, action, values) =>
    button(text, once((event) => decide(event.currentTarget.closest("li"), action, values)), {
      class: "button small",
      "aria-label": `${text}: ${from.title} and ${to.title}`,
      "data-key": `${text} ${key}`,
    });
  const choices = store.may_write && [
    choice("Link", "link", { source: from.id, type: "RELATED_TO", target: to.id, context: evidence }),
    choice("Dismiss", "dismiss_link", { source: from.id, target: to.id }),
  ];
  return h(
    "li",
    { class: "missing", "data-anchor": key },
    h("p", {}, end(from), h("span", { class: "quiet" }, kind === "mention" ? " → " : " ↔ "), end(to)),
    h("p", { class: "evidence" }, h("b", {}, KINDS_OF_EVIDENCE[kind]), " ", h("span", { dir: "auto" }, evidence)),
    choices && h("p", { class: "actions" }, choices),
  );
}

/** Act on a missing link. Its row is struck out until the new overview arrives, which can take seconds. */
async function decide(row, action, values) {
  if (row.classList.contains("decided")) return;
  row.classList.add("decided");
  if (!(await attempt(action, values))) row.classList.remove("decided");
}
