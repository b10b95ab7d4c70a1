// Shows the view that the address names. A view is `{element, show(params, signal)}`; it is kept while only its
// parameters change. `show` resolves when the view is whole, and `signal` aborts as soon as it is called again. It
// may name its `firstFocus`, and a `startingPoint` to scroll to.

import { addressOf, current, onChange } from "./address.js";
import { h, setTitle } from "./dom.js";
import { noteMark, watch } from "./freshness.js";
import { arrive, settle } from "./place.js";
import { put } from "./put.js";
import { failure, state, withCommands } from "./states.js";
import { loadStore, store } from "./store.js";
import { offerTheme } from "./theme.js";
import { changesView } from "./views/changes.js";
import { cyclesView } from "./views/cycles.js";
import { memoryView } from "./views/memory.js";
import { pathsView } from "./views/paths.js";
import { planView } from "./views/plan.js";
import { reviewView } from "./views/review.js";
import { searchView } from "./views/search.js";
import { forgetWrites, undo } from "./writing.js";

const VIEWS = new Map([
  ["search", searchView],
  ["memory", memoryView],
  ["paths", pathsView],
  ["plan", planView],
  ["cycles", cyclesView],
  ["changes", changesView],
  ["review", reviewView],
]);
const VIEWS_OF_A_PROJECT = ["search", "plan", "changes", "review"];
const main = document.querySelector("main");
let shown = {};
let latest = new AbortController();
let isLoading = false;

/** False if a newer showing has taken over. */
async function show({ quietly }) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  isLoading = true;
  main.classList.toggle("quietly", quietly);
  await shown.view.show(current().params, signal);
  if (signal.aborted) return false;
  isLoading = false;
  return true;
}

/** `inPlace` says that the page itself has changed the address, and the reader has gone nowhere. */
async function route({ inPlace = false } = {}) {
  const { name, params } = current();
  const kept = arrive();
  const isNewView = name !== shown.name || params.get("id") !== shown.params.get("id");
  if (isNewView) enter(name, params);
  shown.params = params;
  showTabs(name, params);
  if (!(await show({ quietly: false }))) return;
  if (!inPlace && !kept) goToStart(isNewView);
  settle(inPlace ? null : kept);
}

function enter(name, params) {
  shown = { name, view: (VIEWS.get(name) ?? unknownView)() };
  forgetWrites();
  main.replaceChildren(shown.view.element);
  scrollTo(0, 0);
  (shown.view.firstFocus?.(params) ?? main).focus({ preventScroll: true });
}

/** The project that is chosen goes with the reader from one tab to another. */
function showTabs(name, params) {
  for (const tab of document.querySelectorAll("[data-view]")) {
    const { view } = tab.dataset;
    tab.ariaCurrent = view === name ? "page" : null;
    if (VIEWS_OF_A_PROJECT.includes(name) && VIEWS_OF_A_PROJECT.includes(view)) {
      tab.setAttribute("href", addressOf(view, { project: params.get("project") }));
    }
  }
}

/** After a link: to what it was about, or else to the top. A new view began there, and may have been scrolled since. */
function goToStart(isNewView) {
  const point = shown.view.startingPoint?.(shown.params);
  if (point) {
    const { top, bottom } = point.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) point.scrollIntoView({ block: point.offsetHeight > innerHeight / 2 ? "start" : "center" });
    point.focus({ preventScroll: true });
  } else if (!isNewView) {
    scrollTo(0, 0);
    (main.querySelector("[data-key=total]") ?? main).focus({ preventScroll: true });
  }
}

/** A slow answer is left to finish, or on a busy store none ever would. */
async function refresh() {
  if (isLoading) return false;
  // If this fails, so does the view's own question, and that is shown.
  await loadStore().then(showNotes, () => null);
  return !isLoading && show({ quietly: true });
}

function showNotes() {
  put(document.querySelector("#notes"), store.notes.map((note) => h("p", { class: "note" }, withCommands(note))));
}

function unknownView() {
  const back = h("a", { class: "button primary", href: "#/search" }, "Go to search");
  return {
    element: state("lost", "There is no such view", "The address may have been cut short.", back),
    show: () => setTitle("No such view"),
  };
}

function pressShortcut(event) {
  // A key that is held down would press whichever button comes in its own's place.
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.repeat || event.target.matches("input, select, textarea")) return;
  if (event.key.toLowerCase() === "u" && shown.name === "review") undo();
  if (event.key !== "/") return;
  event.preventDefault();
  if (shown.name === "search") shown.view.firstFocus().select();
  else location.hash = "#/search";
}

/** A link to where the reader is changes no address, so the browser does nothing. */
function askAgainOnSameLink(event) {
  if (event.target.closest("a")?.getAttribute("href") === location.hash) route({ inPlace: true });
}

async function start() {
  try {
    await noteMark();
    await loadStore();
  } catch (error) {
    main.replaceChildren(failure(error, start));
    return;
  }
  showNotes();
  addEventListener("keydown", pressShortcut);
  addEventListener("written", () => show({ quietly: true }));
  addEventListener("click", askAgainOnSameLink);
  onChange(route);
  route();
  watch(refresh);
}

offerTheme(document.querySelector("#theme"));
start();
