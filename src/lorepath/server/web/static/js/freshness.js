// Keeps the page up to date. Views cache nothing: each fetches its data whenever it is shown, and the current view is
// shown again whenever polling finds that the store has changed.

import { ask } from "./api.js";
import { outage, showOutage } from "./states.js";

const POLL_MS = 1500;

let shownMark = null;

/** Record the store's change mark. Call this before the first data request, so that no write in between is missed. */
export async function noteMark() {
  shownMark = (await ask("mark")).mark;
}

/**
 * Poll forever, and call `refresh` after a change or an outage. If it returns false, it is retried at the next poll.
 * During an outage the view stays as it is, under a notice.
 */
export async function watch(refresh) {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (document.hidden) continue;
    const answer = await ask("mark").catch(showOutage);
    if (!answer) continue;
    if (outage.hasChildNodes()) shownMark = null;
    outage.replaceChildren();
    if (answer.mark !== shownMark && (await refresh())) shownMark = answer.mark;
  }
}
