// Shows the view that the address names. A view is `{element, show(params, signal)}`; it is kept while only
// its parameters change, and `signal` aborts as soon as there is a newer address.

import { current, onChange } from "./address.js";
import { h, setTitle } from "./dom.js";
import { failure, state } from "./states.js";
import { loadStore, store } from "./store.js";
import { offerTheme } from "./theme.js";
import { cyclesView } from "./views/cycles.js";
import { memoryView } from "./views/memory.js";
import { pathsView } from "./views/paths.js";
import { searchView } from "./views/search.js";

const VIEWS = new Map([
  ["search", searchView],
  ["memory", memoryView],
  ["paths", pathsView],
  ["cycles", cyclesView],
]);
const main = document.querySelector("main");
let shown = {};
let latest = new AbortController();

function route() {
  latest.abort();
  latest = new AbortController();
  const { name, params } = current();
  if (name !== shown.name) enter(name, params);
  shown.view.show(params, latest.signal);
}

function enter(name, params) {
  shown = { name, view: (VIEWS.get(name) ?? unknownView)() };
  main.replaceChildren(shown.view.element);
  for (const link of document.querySelectorAll("[data-view]")) {
    link.ariaCurrent = link.dataset.view === name ? "page" : null;
  }
  scrollTo(0, 0);
  (shown.view.firstFocus?.(params) ?? main).focus({ preventScroll: true });
}

function unknownView() {
  const back = h("a", { class: "button primary", href: "#/search" }, "Go to search");
  return {
    element: state("lost", "There is no such view", "The address may have been cut short.", back),
    show: () => setTitle("No such view"),
  };
}

function searchOnSlash(event) {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select")) return;
  event.preventDefault();
  if (shown.name === "search") shown.view.firstFocus().select();
  else location.hash = "#/search";
}

async function start() {
  try {
    await loadStore();
  } catch (error) {
    main.replaceChildren(failure(error, start));
    return;
  }
  document.querySelector("#notes").replaceChildren(...store.notes.map((note) => h("p", { class: "note" }, note)));
  addEventListener("keydown", searchOnSlash);
  onChange(route);
  route();
}

offerTheme(document.querySelector("#theme"));
start();
