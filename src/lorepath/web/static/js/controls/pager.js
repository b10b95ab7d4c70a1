// Pages of a list, by the `page` in the address.

import { changed } from "../address.js";
import { h } from "../dom.js";
import { number } from "../format.js";

export function pageWanted(params, limit) {
  const page = Math.max(1, Number.parseInt(params.get("page"), 10) || 1);
  return { limit, offset: (page - 1) * limit };
}

export function pager({ offset, limit, total_count: total }) {
  const [page, last] = [offset / limit + 1, Math.ceil(total / limit)];
  if (page === 1 && last <= 1) return null;
  const step = (text, to, possible) => {
    const href = possible && changed({ page: to > 1 && to });
    return h("a", { class: "button", href, "data-key": text, click: () => possible && scrollTo(0, 0) }, text);
  };
  return h(
    "nav",
    { class: "pager", "aria-label": "Pages" },
    step("Previous", Math.min(page - 1, last), page > 1),
    h("span", {}, page > last ? "Past the last page" : `Page ${number(page)} of ${number(last)}`),
    step("Next", page + 1, page < last),
  );
}
