// Wrappers for browser storage. If storage is disabled, reads return null and writes do nothing.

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
    // Storage is only a convenience, so ignore the failure.
  }
}
