// Lays out a memory's actions, so that only the everyday ones stand between its title and its text.

import { h } from "../dom.js";

const EVERYDAY = new Set(["Edit", "Done", "Reopen", "Confirm", "Share", "Restore"]);

/** Return the row of everyday buttons, if there are any, and the quiet row of the others. */
export function toolbars(actions) {
  const controls = actions.flat(Infinity).filter(Boolean);
  const everyday = controls.filter((control) => EVERYDAY.has(control.textContent));
  const others = controls.filter((control) => !everyday.includes(control));
  return [everyday.length > 0 && h("p", { class: "toolbar actions" }, everyday), others.length > 0 && h("p", { class: "other-actions toolbar" }, others)];
}
