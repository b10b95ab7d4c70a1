// What is read once about the store: its vocabulary, and notes for the user.

import { ask } from "./api.js";

export const store = {};

export async function loadStore() {
  Object.assign(store, await ask("store"));
}

export const isTwoWay = (type) => type === "sibling" || store.two_way.includes(type);

/** How a hop is shown: its label, and whether its arrow points `forward`, `back` or nowhere (`none`). */
export function hopOf({ type, direction, label }) {
  // `parent` names the far end, so it reads forward although it goes against the stored link.
  const along = direction === "out" || type === "parent";
  return { label: label || type, arrow: isTwoWay(type) ? "none" : along ? "forward" : "back" };
}
