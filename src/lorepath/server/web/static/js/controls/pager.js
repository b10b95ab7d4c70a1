// Pagination. The address holds `steps`: the cursor of each page visited, so that Previous can go back and a write
// never repeats or skips a row. A step may also be a page number to start at. Previous asks for `start~end`, the rows
// between two cursors, which keeps even the first page as it was.

import { change, changed, current } from "../address.js";
import { button, h } from "../dom.js";
import { number } from "../format.js";
import { state } from "../states.js";

const pageNumber = (step = "1") => (/^\d{1,9}$/.test(step) ? Math.max(1, Number(step)) : null);

/** Return the paging parameters for a request, given the `steps` in the address. */
export function pageWanted(steps, limit) {
  const page = pageNumber(steps.at(-1));
  return { limit, page: "", ...(page ? { offset: (page - 1) * limit } : { cursor: steps.at(-1) }) };
}

/** The count line above a list. It receives the focus when the page changes. */
export const total = (...texts) => h("p", { class: "count", role: "status", tabindex: -1, "data-key": "total" }, texts);

const span = ({ offset, results }) => `${number(offset + 1)}–${number(offset + results.length)} of `;

/** "21–40 of ", unless the page has all of the list or none. */
export const range = (page) => page.results.length > 0 && page.results.length < page.total_count && span(page);

const startOf = (step = "1") => (step === "1" ? "" : step.split("~")[0]);
const isFirstAsItWas = (steps) => steps.at(-1)?.startsWith("~");

function stepsBefore(page, steps) {
  if (isFirstAsItWas(steps)) return ["1"];
  const at = pageNumber(steps.at(-1));
  if (at) return at > 1 ? [Math.min(at - 1, Math.max(1, Math.ceil(page.total_count / page.limit)))] : null;
  const start = startOf(steps.at(-2));
  return [...steps.slice(0, -2), pageNumber(start) ? start : `${start}~${startOf(steps.at(-1))}`];
}

/** Return the label and the steps for going back and for going on. Steps are null if there is no such page. */
const around = (page, steps, [back, onward]) => [
  [isFirstAsItWas(steps) ? "Show the latest" : back, stepsBefore(page, steps)],
  [onward, page.has_more ? [...steps, page.next_cursor] : null],
];

const whereabouts = (page) => h("span", {}, page.results.length ? [span(page), number(page.total_count)] : page.has_more ? "These rows are gone" : "Past the last page");

function pagerOf(page, steps, words, control) {
  const [before, after] = around(page, steps, words);
  if (!before[1] && !after[1]) return null;
  return [control(...before, words[0]), whereabouts(page), control(...after, words[1])];
}

/** What to show in place of an empty list on a later page, whose total leaves out newer rows. */
export const emptiedList = () =>
  !pageNumber(current().params.getAll("page").at(-1)) &&
  state("lost", "These rows are gone", "There may be newer ones.", h("a", { class: "button", href: changed({ page: "" }) }, "Show the latest"));

/** The pager for a view's main list. */
export function pager(page) {
  const link = (text, steps, key) => h("a", { class: "button", href: steps && changed({ page: String(steps) === "1" ? "" : steps }), "data-key": key }, text);
  const parts = pagerOf(page, current().params.getAll("page"), ["Previous", "Next"], link);
  return parts && h("nav", { class: "pager", "aria-label": "Pages" }, parts);
}

/** The pager for one of several lists in a view, with its steps in the parameter `name`. It keeps the scroll position. */
export function innerPager(page, name, steps, words = ["Previous", "Next"]) {
  const step = (text, to, key) => button(text, () => to && change({ [name]: to }, { replace: true }), { "aria-disabled": String(!to), "data-key": `${key} ${name}` });
  const parts = pagerOf(page, steps, words, step);
  return parts && h("div", { class: "pager" }, parts);
}
