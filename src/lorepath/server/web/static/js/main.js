// The router: shows the view that the address names. A view is `{element, show(params, signal)}`, and is reused while
// only its parameters change. `show` resolves once the view has loaded, and `signal` aborts when `show` is called again.
// A view may also define `firstFocus`, the element to focus, and `startingPoint`, the element to scroll to.

import { addressOf, current, onChange } from "./address.js";
import { withTypedFilters } from "./controls/fields.js";
import { h, setTitle } from "./dom.js";
import { dropErasedDrafts, mentionDraft } from "./drafts.js";
import { noteMark, watch } from "./freshness.js";
import { onNewKey } from "./key.js";
import { arrive, settle } from "./place.js";
import { put } from "./put.js";
import { failure, outage, state, withCommands } from "./states.js";
import { loadStore, store } from "./store.js";
import { unfold } from "./text.js";
import { offerTheme } from "./theme.js";
import { changesView } from "./views/changes.js";
import { cyclesView } from "./views/cycles.js";
import { closeErasedForms } from "./views/memory-forms.js";
import { memoryView } from "./views/memory.js";
import { overviewView } from "./views/overview.js";
import { pathsView } from "./views/paths.js";
import { planView } from "./views/plan.js";
import { reviewView } from "./views/review.js";
import { searchView } from "./views/search.js";
import { forgetWrites, undo } from "./writing.js";

const VIEWS = new Map([
  ["search", searchView],
  ["memory", memoryView],
  ["overview", overviewView],
  ["paths", pathsView],
  ["plan", planView],
  ["cycles", cyclesView],
  ["changes", changesView],
  ["review", reviewView],
]);
const VIEWS_OF_A_PROJECT = ["search", "overview", "plan", "changes", "review"];
const main = document.querySelector("main");
let shown = {};
let latest = new AbortController();
let isLoading = false;
// What is left to do for the latest navigation, once its view has loaded.
let land = null;

/** Load the current view. Return false if a newer call has superseded this one. */
async function show({ quietly }) {
  latest.abort();
  const { signal } = (latest = new AbortController());
  isLoading = true;
  main.classList.toggle("quietly", quietly);
  const { params } = current();
  await shown.view.show(params, signal);
  if (signal.aborted) return false;
  isLoading = false;
  shown.loaded = params;
  // A view that an outage has left empty can't be scrolled yet.
  if (!outage.hasChildNodes() || !main.querySelector(".failure")) land?.();
  return true;
}

/** Handle a change of address. `inPlace` means that a control changed it, and the user did not navigate. */
function route({ inPlace = false } = {}) {
  const { name, params } = current();
  const kept = arrive(shown.name);
  const isNewView = name !== shown.name || params.get("id") !== shown.params.get("id");
  if (isNewView) enter(name, params);
  shown.params = params;
  showTabs(name, params);
  land = () => {
    land = null;
    if (!inPlace && !kept) goToStart(isNewView);
    settle(inPlace ? null : kept);
  };
  show({ quietly: false });
}

function enter(name, params) {
  shown = { name, view: (VIEWS.get(name) ?? unknownView)() };
  forgetWrites();
  main.replaceChildren(shown.view.element);
  scrollTo(0, 0);
  (shown.view.firstFocus?.(params) ?? main).focus({ preventScroll: true });
}

/** Highlight the current tab, and carry the selected project over to the other tabs' links. */
function showTabs(name, params) {
  for (const tab of document.querySelectorAll("[data-view]")) {
    const { view } = tab.dataset;
    tab.ariaCurrent = view === name ? "page" : null;
    if (VIEWS_OF_A_PROJECT.includes(name) && VIEWS_OF_A_PROJECT.includes(view)) {
      tab.setAttribute("href", addressOf(view, { project: params.get("project") }));
    }
  }
}

/**
 * After following a link, scroll to the view's starting point, or else to the top. `enter` already did
 * that for a new view.
 */
function goToStart(isNewView) {
  const point = shown.view.startingPoint?.(shown.params);
  if (point) {
    unfold(point);
    const { top, bottom } = point.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) point.scrollIntoView({ block: point.offsetHeight > innerHeight / 2 ? "start" : "center" });
    point.focus({ preventScroll: true });
  } else if (!isNewView) {
    scrollTo(0, 0);
    (main.querySelector("[data-key=total]") ?? main).focus({ preventScroll: true });
  }
}

/** Reload the view after a write. A load in progress is not interrupted, or on a busy store none would ever finish. */
async function refresh() {
  if (isLoading) return false;
  // Ignore a failure here: the view's own request will fail too, and show the error.
  await Promise.allSettled([loadStore().then(showNotes), dropErasedDrafts(), closeErasedForms()]);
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
  // Holding Enter would also activate whichever button replaces the focused one.
  if (event.repeat && event.key === "Enter" && event.target.matches("button")) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.repeat || event.target.matches("input, select, textarea")) return;
  if (event.key.toLowerCase() === "u" && ["review", "overview"].includes(shown.name)) undo();
  if (event.key !== "/") return;
  event.preventDefault();
  if (shown.name === "search") shown.view.firstFocus().select();
  else location.hash = "#/search";
}

function followLink(event) {
  const href = event.target.closest("a")?.getAttribute("href");
  if (!href?.startsWith("#")) return;
  const withFilters = isLoading && shown.loaded && withTypedFilters(href, shown.loaded);
  if (withFilters) {
    event.preventDefault();
    location.hash = withFilters;
  } else if (href === location.hash) {
    // The browser fires no `hashchange` for a link to the current address.
    route({ inPlace: true });
  }
}

async function start() {
  latest.abort();
  const { signal } = (latest = new AbortController());
  try {
    await noteMark();
    await loadStore();
    await dropErasedDrafts();
  } catch (error) {
    if (signal.aborted) return;
    main.replaceChildren(failure(error, start));
    onNewKey(start, signal);
    return;
  }
  if (signal.aborted) return;
  showNotes();
  addEventListener("keydown", pressShortcut);
  addEventListener("written", () => show({ quietly: true }));
  addEventListener("click", followLink);
  onChange(route);
  route();
  mentionDraft();
  watch(refresh);
}

offerTheme(document.querySelector("#theme"));
start();
