// The feed: who changed what, newest first.

import { addressOf, changed } from "../address.js";
import { ask } from "../api.js";
import { memoryLink } from "../controls/badges.js";
import { dateField, fieldRow, projectField, textField } from "../controls/fields.js";
import { pager, pageWanted, range, total } from "../controls/pager.js";
import { startOf } from "../days.js";
import { h, setTitle } from "../dom.js";
import { clock, counted, day } from "../format.js";
import { load, state } from "../states.js";

const PAGE_SIZE = 50;

export function changesView() {
  const fields = fieldRow(projectField(), textField("Author", "author", "Anyone"), dateField("Since", "since"));
  const results = h("div", {});
  const lead = h("p", {}, "Who changed what, newest first.");
  return {
    element: h("section", { class: "changes sheet" }, h("header", {}, h("div", {}, h("h1", {}, "Changes"), lead), fields.element), results),
    show(params, signal) {
      setTitle("Changes");
      fields.show(params);
      const wanted = { ...pageWanted(params, PAGE_SIZE), since: startOf(params.get("since")) };
      return load(results, signal, async () => answer(await ask("changes", wanted, signal, params)));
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

function row({ at, author, action, id, title, detail }) {
  const key = `${at} ${id}`;
  return h(
    "li",
    { "data-anchor": key },
    h("time", { datetime: at, title: at }, clock(at)),
    h("span", { class: "action", "data-action": action }, action),
    h("p", {}, subject(action, id, title, key), detail && h("span", { class: "quiet" }, " ", h("bdi", {}, detail))),
    h("a", { class: "author", href: changed({ author, page: "" }), "data-key": `author ${key}` }, h("bdi", {}, author)),
  );
}

function subject(action, id, title, key) {
  if (title === null) return h("span", { class: "quiet" }, "A memory that was purged");
  if (id === null || action === "deleted") return h("bdi", {}, title);
  const href = addressOf("memory", { id, revisions: action === "updated" && 1 });
  return memoryLink(id, title, { href, "data-key": key });
}
