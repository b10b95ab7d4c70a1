// A memory's links as text: the current ones, and the history of all that it has had.

import { memoryAddress } from "../address.js";
import { ask } from "../api.js";
import { hopBadge, time } from "../controls/badges.js";
import { button, h, put } from "../dom.js";
import { number } from "../format.js";
import { load } from "../states.js";
import { hopKind, hopOf } from "../store.js";

const HISTORY_PAGE = 20;
// The history belongs to its memory's element, so a late answer has nothing newer to overwrite.
const NEVER_STALE = new AbortController().signal;

export function linksSection({ id, relationships: links, relationships_total: total }) {
  const rest = total - links.length;
  return h(
    "section",
    {},
    h("h2", {}, "Links ", h("span", { class: "count" }, number(total))),
    h("ul", { class: "links" }, links.map((link) => row(link, id))),
    total === 0 && h("p", { class: "quiet" }, "No current links."),
    rest > 0 && h("p", { class: "quiet" }, `And ${number(rest)} more. The history lists them all.`),
  );
}

export function historySection({ id }) {
  const region = h("div", {});
  const turnTo = (offset) =>
    load(region, NEVER_STALE, async () => historyPage(await ask("history", { id, offset, limit: HISTORY_PAGE }), id, turnTo));
  const toggle = (event) => (event.target.open ? turnTo(0) : put(region));
  return h("details", { class: "history", toggle }, h("summary", {}, h("h2", {}, "History")), region);
}

function historyPage({ results, offset, total_count: total, has_more: more }, id, turnTo) {
  if (!total) return h("p", { class: "quiet" }, "It has never had a link.");
  const step = (text, to, possible) => button(text, () => turnTo(to), { disabled: !possible, "data-key": text });
  return [
    h("ul", { class: "links" }, results.map((link) => row(link, id, period(link)))),
    total > HISTORY_PAGE &&
      h(
        "div",
        { class: "pager" },
        step("Earlier", offset - HISTORY_PAGE, offset > 0),
        h("span", {}, `${number(offset + 1)}–${number(offset + results.length)} of ${number(total)}`),
        step("Later", offset + HISTORY_PAGE, more),
      ),
  ];
}

const period = ({ valid_from: from, valid_until: until }) =>
  until ? [time(from), ", ended ", time(until)] : ["Since ", time(from)];

function row(link, id, remark = link.context) {
  const out = link.from_memory_id === id;
  const direction = out ? "out" : "in";
  const [other, title] = out ? [link.to_memory_id, link.to_title] : [link.from_memory_id, link.from_title];
  return h(
    "li",
    { class: link.valid_until && "ended" },
    hopBadge(hopOf({ type: hopKind(link.type, direction), direction, label: link.label })),
    h("div", {}, h("a", { href: memoryAddress(other) }, h("bdi", {}, title)), remark && h("small", {}, remark)),
  );
}
