// The feed: who changed what, newest first.

import { addressOf, changed } from "../address.js";
import { ask } from "../api.js";
import { memoryLink } from "../controls/badges.js";
import { dateField, fieldRow, projectField, textField } from "../controls/fields.js";
import { pager, pageWanted, range, total } from "../controls/pager.js";
import { syncState } from "../controls/sync-state.js";
import { startOf } from "../days.js";
import { h, setTitle } from "../dom.js";
import { clock, counted, day } from "../format.js";
import { load, state } from "../states.js";
import { actionButton } from "../writing.js";
import { unmerge } from "./memory-past.js";

const PAGE_SIZE = 50;

export function changesView() {
  const fields = fieldRow(projectField(), textField("Author", "author", "Anyone"), dateField("Since", "since"));
  const results = h("div", {});
  const lead = h("p", {}, "Who changed what, newest first.");

  async function build(params, signal) {
    const wanted = { ...pageWanted(params.getAll("page"), PAGE_SIZE), since: startOf(params.get("since")) };
    const [page, sync] = await Promise.all([ask("changes", wanted, signal, params), syncState(signal)]);
    return [sync, answer(page)];
  }

  return {
    element: h("section", { class: "changes sheet" }, h("header", {}, h("div", {}, h("h1", {}, "Changes"), lead), fields.element), results),
    show(params, signal) {
      setTitle("Changes");
      fields.show(params);
      return load(results, signal, () => build(params, signal));
    },
  };
}

function answer(page) {
  if (!page.total_count) return state("lost", "No changes", page.note ?? "Each edit, link and import is listed here, with its author.");
  const days = [...Map.groupBy(page.results, (row) => day(row.at))];
  return [
    total(range(page), counted(page.total_count, "change")),
    days.map(([name, rows]) => [h("h2", {}, name), h("ol", { class: "feed" }, rows.map(row))]),
    pager(page),
  ];
}

function row(change) {
  const { key, at, author, action, detail } = change;
  return h(
    "li",
    { "data-anchor": key },
    h("time", { datetime: at, title: at }, clock(at)),
    h("span", { class: "action", "data-action": action }, action),
    h("p", {}, subject(change), detail && h("span", { class: "quiet" }, " ", h("bdi", {}, detail)), " ", wayBack(change)),
    h("a", { class: "author", href: changed({ author, page: "" }), "data-key": `author ${key}` }, h("bdi", {}, author)),
  );
}

function subject({ key, at, action, id, title, is_deleted: isDeleted }) {
  if (title === null) return h("span", { class: "quiet" }, "A memory that was purged");
  if (id === null) return h("bdi", {}, title);
  const href = addressOf("memory", { id, at: ["updated", "merged"].includes(action) && at });
  return [memoryLink(id, title, { href, "data-key": `change ${key}` }), isDeleted && action !== "deleted" && h("span", { class: "mark" }, "deleted")];
}

function wayBack({ key, action, id, restorable, argument, is_merged_on: isMergedOn }) {
  if (isMergedOn) return h("small", { class: "quiet" }, "To unmerge it, first undo the later merge of the memory that took it in.");
  if (!restorable) return null;
  if (action === "merged") return unmerge(restorable, argument);
  return actionButton("Restore", "restore", { ids: [id] }, { class: "button small", "data-key": `restore ${key}` });
}
