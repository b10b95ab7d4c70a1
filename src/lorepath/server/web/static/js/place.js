// Saves and restores the scroll position and focus for each browser history entry.
// The browser can't restore them itself, since a view is empty until its data has loaded.

import { findByKey, keyOf } from "./dom.js";
import { keep, recalled } from "./storage.js";

let isSettled = false;

history.scrollRestoration = "manual";
addEventListener("scroll", remember, { passive: true });
addEventListener("focusin", remember);

/** Return the sessionStorage key for a value that belongs to the current history entry. */
export const storageKey = (what = "place") => `${what} ${history.state?.entry}`;

function remember() {
  if (!isSettled || !history.state?.entry) return;
  keep("sessionStorage", storageKey(), JSON.stringify({ top: scrollY, focus: keyOf(document.activeElement) }));
}

/** Call this on navigation. Returns the scroll position and focus saved for this history entry, or null. */
export function arrive() {
  isSettled = false;
  if (history.state?.entry) return JSON.parse(recalled("sessionStorage", storageKey()));
  history.replaceState({ entry: `${Date.now()} ${Math.random()}` }, "");
  return null;
}

/** Call this once the view has loaded. Restores `place`, if given, and resumes saving the position. */
export function settle(place) {
  if (place) {
    findByKey(document, place.focus)?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }
  isSettled = true;
  remember();
}
