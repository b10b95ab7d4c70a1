// Pagination. The address holds `steps`: the cursor of each page visited, so that Previous can go back and a write
// never repeats or skips a row. A step may also be a page number to start at.

import { change, changed, current } from "../address.js";
import { button, h } from "../dom.js";
import { number } from "../format.js";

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

/** Return the steps for the previous and next pages, each null if there is no such page. */
function around(page, steps) {
  const at = pageNumber(steps.at(-1));
  const last = Math.max(1, Math.ceil(page.total_count / page.limit));
  const before = at ? at > 1 && [Math.min(at - 1, last)] : steps.slice(0, -1);
  return [before || null, page.has_more ? [...steps, page.next_cursor] : null];
}

const whereabouts = (page) => h("span", {}, page.results.length ? [span(page), number(page.total_count)] : "Past the last page");

/** The pager for a view's main list. */
export function pager(page) {
  const [before, after] = around(page, current().params.getAll("page"));
  if (!before && !after) return null;
  const step = (text, steps) => h("a", { class: "button", href: steps && changed({ page: steps }), "data-key": text }, text);
  return h("nav", { class: "pager", "aria-label": "Pages" }, step("Previous", before), whereabouts(page), step("Next", after));
}

/** The pager for one of several lists in a view, with its steps in the parameter `name`. It keeps the scroll position. */
export function innerPager(page, name, steps, [back, onward] = ["Previous", "Next"]) {
  const [before, after] = around(page, steps);
  if (!before && !after) return null;
  const step = (text, to) =>
    button(text, () => to && change({ [name]: to }, { replace: true }), { "aria-disabled": String(!to), "data-key": `${text} ${name}` });
  return h("div", { class: "pager" }, step(back, before), whereabouts(page), step(onward, after));
}
