// Search as you type, with filters and pages.

import { addressOf, change, changed, current } from "../address.js";
import { ask } from "../api.js";
import { projectLink, staleNote, standingMarks, tagLinks, time, typeBadge } from "../controls/badges.js";
import { choiceField, dateField, fieldRow, projectField, textField } from "../controls/fields.js";
import { emptiedList, pager, pageWanted, range, total } from "../controls/pager.js";
import { startOf } from "../days.js";
import { h, setTitle } from "../dom.js";
import { counted, trailOf, typeName } from "../format.js";
import { icon } from "../icons.js";
import { command, load, state } from "../states.js";
import { store } from "../store.js";
import { marker } from "../text.js";

const PAGE_SIZE = 20;
const PAUSE_MS = 140;
const TAGS_SHOWN = 6;
const FILTERS = ["project", "type", "tag", "importance", "after", "before"];

export function searchView() {
  const box = searchBox();
  const filters = filterFields();
  const results = h("div", { class: "results" });
  const element = h(
    "section",
    { class: "search", keydown: (event) => moveByArrows(event, [box.input, ...results.querySelectorAll("h2 a")]) },
    h("h1", { class: "unseen" }, "Search"),
    h("div", { class: "search-box", role: "search" }, icon("search"), box.input, h("kbd", {}, "/")),
    filters.element,
    results,
  );
  return {
    element,
    firstFocus: () => box.input,
    show(params, signal) {
      setTitle(params.get("q") || "Search");
      box.show(params);
      filters.show(params);
      const days = { after: startOf(params.get("after")), before: startOf(params.get("before")) };
      const wanted = { ...pageWanted(params.getAll("page"), PAGE_SIZE), ...days };
      return load(results, signal, async () => answer(await ask("search", wanted, signal, params), params), "Searching…");
    },
  };
}

/** Build the search input. Consecutive keystrokes share one browser history entry. */
function searchBox() {
  let timer, typedAddress;
  const send = () => {
    clearTimeout(timer);
    timer = null;
    if (!input.isConnected) return;
    change({ q: input.value, page: "" }, { replace: location.hash === typedAddress });
    typedAddress = location.hash;
  };
  const input = h("input", {
    type: "search",
    placeholder: "Search titles, text and tags",
    "aria-label": "Search",
    autocomplete: "off",
    spellcheck: "false",
    input() {
      clearTimeout(timer);
      timer = setTimeout(send, PAUSE_MS);
    },
    keydown: (event) => event.key === "Enter" && !event.isComposing && send(),
  });
  const show = (params) => {
    const query = params.get("q") ?? "";
    const isBeingTyped = Boolean(timer);
    if (!isBeingTyped && input.value !== query) input.value = query;
  };
  return { input, show };
}

function filterFields() {
  return fieldRow(
    projectField(),
    choiceField("Type", "type", [["", "Any type"], ...store.memory_types.map((type) => [type, typeName(type)])]),
    textField("Tag", "tag", "Any tag"),
    choiceField("Importance", "importance", [["", "Any"], ...["0.5", "0.7", "0.9"].map((at) => [at, `${at} or more`])]),
    dateField("Created after", "after"),
    dateField("Created before", "before"),
    choiceField("Match", "match", [["", "Words"], ["strict", "Exact text"], ["fuzzy", "Allow a typo"]]),
    orderField(),
  );
}

/** The usual order depends on whether there is a query, and its option says which it is. */
function orderField() {
  const { element, show } = choiceField("Order", "order", [["", ""], ["newest", "Newest first"]]);
  return {
    element,
    show(params) {
      element.querySelector("option").textContent = params.get("q")?.trim() ? "Best match first" : "Most important first";
      show(params);
    },
  };
}

function moveByArrows(event, stops) {
  const at = stops.indexOf(event.target);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (at < 0 || !step) return;
  event.preventDefault();
  stops[at + step]?.focus();
}

function answer(page, params) {
  const query = (params.get("q") ?? "").trim();
  const filtered = FILTERS.some((name) => params.get(name));
  if (!page.total_count) return emptiedList() || (query || filtered ? noMatch(query, filtered) : emptyStore());
  const count = query || filtered ? counted(page.total_count, "match", "matches") : counted(page.total_count, "memory", "memories");
  return [
    total(range(page), count),
    page.note && h("p", { class: "note" }, page.note),
    h("ol", { class: "hits" }, page.results.map((hit) => row(hit, query, marker(query, page.sought)))),
    pager(page),
  ];
}

function row(hit, query, mark) {
  // A Tana node's content begins with its title.
  const snippet = hit.type === "tana_node" ? hit.snippet.replace(hit.title, "").trim() : hit.snippet;
  const marks = [projectLink(hit.project), ...standingMarks(hit)].filter(Boolean);
  return h(
    "li",
    { class: hit.superseded_by && "past", "data-anchor": hit.id },
    typeBadge(hit.type),
    h(
      "div",
      {},
      hit.trail?.length > 0 && h("p", { class: "place" }, trailOf(hit)),
      h("h2", {}, h("a", { href: addressOf("memory", { id: hit.id, q: query }) }, h("bdi", {}, mark(hit.title)))),
      hit.section && h("p", { class: "section quiet" }, "Section: ", h("bdi", {}, hit.section)),
      snippet && h("p", { class: "snippet" }, mark(snippet)),
      staleNote(hit),
      marks.length + hit.tags.length > 0 && h("p", { class: "tags" }, marks, tagLinks(hit.tags.slice(0, TAGS_SHOWN))),
    ),
    time(hit.created_at),
  );
}

function noMatch(query, filtered) {
  const link = (text, href) => h("a", { class: "button", href }, text);
  return state(
    "lost",
    "Nothing matches",
    filtered ? "No memory matches these filters." : "No title, text or tag has these words.",
    filtered && link("Clear the filters", addressOf("search", { q: query, order: current().params.get("order") })),
    query && current().params.get("match") !== "fuzzy" && link("Allow a typo", changed({ match: "fuzzy" })),
  );
}

function emptyStore() {
  const way = (what, typed) => [h("dt", {}, what), h("dd", {}, command(typed))];
  const ways = h(
    "dl",
    { class: "ways" },
    way("Import a folder of notes", "lorepath import notes/"),
    way("Import a Tana export", "lorepath import workspace.json"),
    way("Import from MemoryGraph", "lorepath import memory.db"),
    way("Take the tour", "lorepath demo"),
  );
  const text = "Bring in your notes, or let an agent store its first memory. It shows here by itself.";
  const element = state("tree", "This store is empty", text, ways);
  element.classList.add("welcome");
  return element;
}
