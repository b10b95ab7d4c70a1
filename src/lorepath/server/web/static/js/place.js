// Saves and restores the scroll position and focus for each browser history entry.
// The browser can't restore them itself, since a view is empty until its data has loaded.

import { keyOf, withKey } from "./dom.js";
import { FOCUSABLE } from "./put.js";
import { keep, recalled } from "./storage.js";

let isSettled = false;

history.scrollRestoration = "manual";
addEventListener("scroll", remember, { passive: true });
addEventListener("focusin", remember);

/** Return the sessionStorage key for a value that belongs to the current history entry. */
export const storageKey = (what = "place") => `${what} ${history.state?.entry}`;

const rowsShown = () => [...document.querySelectorAll("li[data-anchor]")];
let focus = null;

function remember({ type } = {}) {
  if (!isSettled || !history.state?.entry) return;
  if (type !== "scroll") focus = described(document.activeElement);
  keep("sessionStorage", storageKey(), JSON.stringify({ top: scrollY, focus }));
}

/** Describe a control by its row, its key, and its number among those there that have that key. */
function described(element) {
  const [row, key] = [element.closest("li[data-anchor]"), keyOf(element)];
  return { key, nth: withKey(row ?? document, key).indexOf(element), row: row?.dataset.anchor, rowNumber: rowsShown().indexOf(row) };
}

/** Find a described control. If its row is gone, return the row that has taken its place. */
function found({ key, nth, row: anchor, rowNumber }) {
  const rows = rowsShown();
  const within = anchor === undefined ? document : rows.find((row) => row.dataset.anchor === anchor);
  if (!within) return (rows[rowNumber] ?? rows.at(-1))?.querySelector(FOCUSABLE);
  const alike = withKey(within, key);
  return alike[nth] ?? alike[0];
}

/**
 * Call this on navigation. Returns the scroll position and focus saved for this history entry, or null. A new entry
 * records the view that it was reached from, and its first address.
 */
export function arrive(from) {
  isSettled = false;
  if (history.state?.entry) return JSON.parse(recalled("sessionStorage", storageKey()));
  history.replaceState({ entry: `${Date.now()} ${Math.random()}`, from, firstAddress: location.hash }, "");
  return null;
}

/** Call this once the view has loaded. Restores `place`, if given, and resumes saving the position. */
export function settle(place) {
  if (place) {
    if (place.focus) found(place.focus)?.focus({ preventScroll: true });
    scrollTo(0, place.top);
  }
  isSettled = true;
  remember();
}
