// The line that shows the current project's sync status.

import { ask } from "../api.js";
import { h } from "../dom.js";
import { withCommands } from "../states.js";

export async function syncState(signal) {
  const { state } = await ask("sync", {}, signal);
  return state && h("p", { class: "sync note" }, withCommands(state));
}
