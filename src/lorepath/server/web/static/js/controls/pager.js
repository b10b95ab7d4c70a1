// Pages of a list, by the `page` in the address.

import { changed } from "../address.js";
import { h } from "../dom.js";
import { number } from "../format.js";

export function pageWanted(params, limit) {
  const page = Math.max(1, Number.parseInt(params.get("page"), 10) || 1);
  return { limit, offset: (page - 1) * limit };
}

/** The line above a list. The focus goes there when the page is turned. */
export const total = (...texts) => h("p", { class: "count", role: "status", tabindex: -1, "data-key": "total" }, texts);

/** "21–40 of ", unless the page has all of the list or none. */
export function range({ offset, results, total_count: count }) {
  const isPart = results.length > 0 && results.length < count;
  return isPart && `${number(offset + 1)}–${number(offset + results.length)} of `;
}

export function pager({ offset, limit, total_count: count }) {
  const [page, last] = [offset / limit + 1, Math.ceil(count / limit)];
  if (page === 1 && last <= 1) return null;
  const step = (text, to, possible) => {
    const href = possible && changed({ page: to > 1 && to });
    return h("a", { class: "button", href, "data-key": text }, text);
  };
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    step("Previous", Math.min(page - 1, last), page > 1),
    h("span", {}, page > last ? "Past the last page" : `Page ${number(page)} of ${number(last)}`),
    step("Next", page + 1, page < last),
  );
}
