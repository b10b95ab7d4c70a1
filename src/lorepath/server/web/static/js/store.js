// What is read once about the store: its vocabulary, and notes for the user.

import { ask } from "./api.js";

export const store = {};

export async function loadStore() {
  Object.assign(store, await ask("store"));
}

export const isTwoWay = (type) => store.two_way.includes(type);

/** What a stored link is called when it is walked `out` along its direction, or `in` against it. */
export const hopKind = (type, direction) => (direction === "in" && store.backward_kinds[type]) || type;

/** How a hop is shown: its label, and whether its arrow points `forward`, `back` or nowhere (`none`). */
export function hopOf({ type, direction, label }) {
  const arrows = store.arrows[type] ?? store.usual_arrows;
  return { label: label || type, arrow: arrows[direction] };
}
