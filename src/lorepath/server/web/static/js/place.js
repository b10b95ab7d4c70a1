// The reader's place in each entry of the browser's history: how far it is scrolled, and what has the focus.
// The browser can't bring those back by itself, since a view is empty until its answer has come.

import { findByKey, keyOf } from "./dom.js";
import { keep, recalled } from "./storage.js";

let isSettled = false;

history.scrollRestoration = "manual";
addEventListener("scroll", remember, { passive: true });
addEventListener("focusin", remember);

/** Where something of this entry of the history is kept. */
export const storageKey = (what = "place") => `${what} ${history.state?.entry}`;

function remember() {
  if (!isSettled || !history.state?.entry) return;
  keep("sessionStorage", storageKey(), JSON.stringify({ top: scrollY, focus: keyOf(document.activeElement) }));
}

/** Call this on coming to an address. It gives the place that was kept there, if the reader was there before. */
export function arrive() {
  isSettled = false;
  if (history.state?.entry) return JSON.parse(recalled("sessionStorage", storageKey()));
  history.replaceState({ entry: `${Date.now()} ${Math.random()}` }, "");
  return null;
}

/** Call this once the view is whole, with the place to go back to if there is one. */
export function settle(place) {
  if (place) {
    findByKey(document, place.focus)?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }
  isSettled = true;
  remember();
}
