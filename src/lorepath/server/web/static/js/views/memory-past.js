// A memory's merges, revisions and link history. The last two are collapsed unless the address selects one of their
// pages, or has the time of a revision in `at`.

import { change } from "../address.js";
import { ask } from "../api.js";
import { time } from "../controls/badges.js";
import { innerPager, pageWanted } from "../controls/pager.js";
import { diffOf } from "../diff.js";
import { h } from "../dom.js";
import { clock, counted, number } from "../format.js";
import { command } from "../states.js";
import { store } from "../store.js";
import { actionButton } from "../writing.js";
import { linkRow } from "./memory-links.js";

const PAGE_SIZE = 20;

export function mergedSection({ id, taken_in: merged }) {
  const row = (other) => h("li", { "data-anchor": `merged ${other.id}` }, h("bdi", {}, other.name), unmerge(other.id, other.argument));
  return merged.length > 0 && h("section", { "data-anchor": "merged" }, h("h2", {}, "Merged into this memory"), h("ul", { class: "merged" }, merged.map(row)));
}

/** Undo a merge by restoring the merged memory. Reverting the survivor would leave that memory deleted. */
export const unmerge = (id, argument) =>
  store.may_write
    ? actionButton("Unmerge", "restore", { ids: [id] }, { class: "button small", "data-key": `unmerge ${id}` })
    : h("span", { class: "quiet" }, "To unmerge it: ", command(`lorepath restore ${argument}`));

export const historySection = ({ id }, params, signal) =>
  folded({ name: "history", heading: "History", words: ["Earlier", "Later"], id, steps: params.getAll("history"), signal }, (links) =>
    links.length
      ? h("ul", { class: "links" }, links.map((link) => linkRow(link, id, [period(link), (link.earlier ?? []).map(earlierLine)])))
      : h("p", { class: "quiet" }, "It has never had a link."),
  );

export function revisionsSection(memory, params, signal) {
  const { id, revision: latest, revision_then: meant } = memory;
  const heading = ["Revisions ", h("span", { class: "count" }, number(latest))];
  const steps = params.getAll("revisions");
  if (meant && !steps.length) steps.push(String(Math.floor((latest - meant) / PAGE_SIZE) + 1));
  return folded({ name: "revisions", heading, words: ["Newer", "Older"], id, steps, signal }, (revisions) =>
    h("ol", {}, revisions.map((revision) => revisionRow(revision, memory))),
  );
}

/** Build a collapsible, paged section. `name` is both its API route and the address parameter that holds its `steps`. */
async function folded({ name, heading, words, id, steps, signal }, listOf) {
  const isOpen = steps.length > 0;
  const toggle = ({ target }) => target.open === isOpen || change({ [name]: target.open && 1, ...(name === "revisions" && { at: "" }) }, { replace: true });
  const page = isOpen && (await ask(name, { id, ...pageWanted(steps, PAGE_SIZE) }, signal));
  return h(
    "details",
    { class: `${name} folded`, open: isOpen, toggle },
    h("summary", { "data-key": name }, h("h2", {}, heading)),
    page && [innerPager(page, name, steps, words), listOf(page.results)],
  );
}

const period = ({ valid_from: from, valid_until: until }) =>
  until ? [time(from), ", ended ", time(until)] : ["Since ", time(from)];

const earlierLine = ({ updated_at: at, strength, confidence, context }) =>
  [h("br", {}), "Earlier, from ", time(at), `: strength ${strength}, confidence ${confidence}`, context && [". ", h("bdi", {}, context)]];

function revisionRow(row, memory) {
  const { revision, updated_at: at, author, diff } = row;
  return h(
    "li",
    { class: revision === memory.revision_then && "meant", "data-anchor": `revision ${revision}` },
    h("h3", {}, `Revision ${number(revision)}`, h("small", {}, time(at), ` ${clock(at)}`, author && [" · ", h("bdi", {}, author)])),
    diffOf(diff),
    memory.taken_in.filter((other) => other.revision === revision).map(mergeLine),
    store.may_write && undoLine(row, memory),
    revision < memory.revision && !memory.is_mirrored && !memory.deleted_at && wayBack(row, memory),
  );
}

const mergeLine = ({ id, name, argument }) => h("p", { class: "quiet" }, "Merged in ", h("bdi", {}, name), ". ", unmerge(id, argument));

function undoLine({ revision, version, can_undo: canUndo, obstacle }, { id, revision: latest }) {
  if (!canUndo) return obstacle && h("p", { class: "quiet" }, "This edit can't be undone. ", h("bdi", {}, obstacle));
  const undo = actionButton("Undo this edit", "undo_edit", { id, version }, { class: "button small", "data-key": `undo ${version}` });
  return h("p", { class: "quiet" }, undo, revision < latest && " Later edits stay.");
}

function wayBack({ revision, drops, drops_total: count }, { id, argument, updated_at: expected, taken_in: merged }) {
  const isBeforeMerge = merged.some((other) => other.revision > revision);
  const named = drops.map(([later, author], index) => [index > 0 && ", ", `revision ${number(later)}`, author && [" by ", h("bdi", {}, author)]]);
  return h(
    "p",
    { class: "quiet" },
    actionButton("Go back to this version", "revert", { id, revision, expected }, { class: "button small", "data-key": `revert ${revision}` }) || ["To go back to this version: ", command(`lorepath revert ${argument} ${revision}`), "."],
    count > 0 && [" That drops ", named, count > drops.length && ` and ${counted(count - drops.length, "later edit")}`, "."],
    isBeforeMerge && " It does not undo merges.",
  );
}
