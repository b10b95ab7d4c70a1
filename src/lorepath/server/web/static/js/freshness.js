// Keeps the page up to date. Views cache nothing: each fetches its data whenever it is shown, and the current view is
// shown again whenever polling finds that the store has changed.

import { ask } from "./api.js";

const POLL_MS = 1500;

let shownMark = null;

/**
 * Fetch the store's change mark, or null on failure. Null counts as a change, so views show both an
 * outage and the recovery.
 */
const currentMark = () => ask("mark").then((answer) => answer.mark, () => null);

/** Record the current mark. Call this before the first data request, so that no write in between is missed. */
export async function noteMark() {
  shownMark = await currentMark();
}

/** Poll forever, and call `refresh` after a change. If `refresh` returns false, it is retried at the next poll. */
export async function watch(refresh) {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (document.hidden) continue;
    const mark = await currentMark();
    if (mark !== shownMark && (await refresh())) shownMark = mark;
  }
}
