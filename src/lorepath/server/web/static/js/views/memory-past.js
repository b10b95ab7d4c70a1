// A memory's revisions, and the history of its links. Each is folded until the address names a page of it.

import { change } from "../address.js";
import { ask } from "../api.js";
import { time } from "../controls/badges.js";
import { button, h } from "../dom.js";
import { clock, number } from "../format.js";
import { command } from "../states.js";
import { linkRow } from "./memory-links.js";

const PAGE_SIZE = 20;
const LINE_KINDS = { "+": "ins", "-": "del" };

export const historySection = ({ id }, params, signal) =>
  folded({ name: "history", heading: "History", steps: ["Earlier", "Later"], id, params, signal }, (links) =>
    links.length
      ? h("ul", { class: "links" }, links.map((link) => linkRow(link, id, period(link))))
      : h("p", { class: "quiet" }, "It has never had a link."),
  );

export function revisionsSection({ id, revision: latest }, params, signal) {
  const heading = ["Revisions ", h("span", { class: "count" }, number(latest))];
  return folded({ name: "revisions", heading, steps: ["Newer", "Older"], id, params, signal }, (revisions) =>
    h("ol", {}, revisions.map((revision) => revisionRow(revision, id, latest))),
  );
}

/** `name` is that of its route, and of the parameter that holds its page. */
async function folded({ name, heading, steps, id, params, signal }, listOf) {
  const shown = Math.max(0, Number.parseInt(params.get(name), 10) || 0);
  const turnTo = (page) => change({ [name]: page }, { replace: true });
  const toggle = ({ target }) => target.open === shown > 0 || turnTo(target.open ? 1 : 0);
  const page = shown && (await ask(name, { id, offset: (shown - 1) * PAGE_SIZE, limit: PAGE_SIZE }, signal));
  const step = (text, to, possible) => button(text, () => possible && turnTo(to), { "aria-disabled": String(!possible), "data-key": text });
  const pages = () =>
    h(
      "div",
      { class: "pager" },
      step(steps[0], shown - 1, shown > 1),
      h("span", {}, `${number(page.offset + 1)}–${number(page.offset + page.results.length)} of ${number(page.total_count)}`),
      step(steps[1], shown + 1, page.has_more),
    );
  return h(
    "details",
    { class: `folded ${name}`, open: shown > 0, toggle },
    h("summary", { "data-key": name }, h("h2", {}, heading)),
    page && [(shown > 1 || page.has_more) && pages(), listOf(page.results)],
  );
}

const period = ({ valid_from: from, valid_until: until }) =>
  until ? [time(from), ", ended ", time(until)] : ["Since ", time(from)];

function revisionRow({ revision, updated_at: at, author, diff }, id, latest) {
  return h(
    "li",
    { "data-anchor": `revision ${revision}` },
    h("h3", {}, `Revision ${number(revision)}`, h("small", {}, time(at), ` ${clock(at)}`, author && [" · ", h("bdi", {}, author)])),
    h("div", { class: "diff" }, diff.split("\n").map(diffLine)),
    revision < latest && /^[\w-]+$/.test(id) && h("p", { class: "quiet" }, "To go back to it: ", command(`lorepath revert ${id} ${revision}`)),
  );
}

function diffLine(line) {
  if (line.startsWith("@@")) return h("div", { class: "quiet" }, line.replaceAll("@@", "").trim() || "⋯");
  return h(LINE_KINDS[line[0]] ?? "div", { dir: "auto" }, line.slice(1) || " ");
}
