// What the browser keeps for the page. It may be set to keep nothing, and the page then does without.

/** `kind` is "localStorage" or "sessionStorage". */
export function recalled(kind, key) {
  try {
    return window[kind].getItem(key);
  } catch {
    return null;
  }
}

export function keep(kind, key, text) {
  try {
    window[kind].setItem(key, text);
  } catch {
    // Nothing but a convenience is lost.
  }
}
