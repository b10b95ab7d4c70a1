// Wrappers for browser storage. If storage is disabled, reads return null and writes do nothing.

/** `kind` is "localStorage" or "sessionStorage". */
export function recalled(kind, key) {
  try {
    return window[kind].getItem(key);
  } catch {
    return null;
  }
}

/** Set a value, or remove it if `text` is null. Return whether that worked. */
export function keep(kind, key, text) {
  try {
    if (text === null) window[kind].removeItem(key);
    else window[kind].setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

export function keysIn(kind) {
  try {
    return Object.keys(window[kind]);
  } catch {
    return [];
  }
}
