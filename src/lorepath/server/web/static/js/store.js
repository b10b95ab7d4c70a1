// Store-wide data, loaded at startup and on each refresh: the vocabulary, projects and warnings.

import { ask } from "./api.js";

export const store = {};

export async function loadStore() {
  Object.assign(store, await ask("store"));
}

export const isTwoWay = (type) => store.two_way.includes(type);

/** Return the name of a link type when followed forwards (`out`) or backwards (`in`). */
export const hopKind = (type, direction) => (direction === "in" && store.backward_kinds[type]) || type;

/** How a hop is shown: its label, and whether its arrow points `forward`, `back` or nowhere (`none`). */
export function hopOf({ type, direction, label }) {
  const arrows = store.arrows[type] ?? store.usual_arrows;
  const isImplied = store.implied_kinds.includes(type);
  // A mention's label is a whole sentence, which is shown as its evidence.
  const implied = type === "mention" ? type : `${type}: ${label}`;
  return { label: isImplied ? implied : label || type, arrow: arrows[direction], isImplied };
}
