// The page's one rule for freshness: no view keeps an answer. Each asks again whenever it is shown, and
// it is shown again whenever the store has been written to.

import { ask } from "./api.js";

const POLL_MS = 1500;

let shownMark = null;

/** Null while the store can't be asked. That is a change too, so a view shows the failure and the recovery. */
const currentMark = () => ask("mark").then((answer) => answer.mark, () => null);

/** Call this before the first question, so that no write falls between the two. */
export async function noteMark() {
  shownMark = await currentMark();
}

/** `refresh` gives false if it has to wait for its turn. */
export async function watch(refresh) {
  for (;;) {
    await new Promise((resume) => setTimeout(resume, POLL_MS));
    if (document.hidden) continue;
    const mark = await currentMark();
    if (mark !== shownMark && (await refresh())) shownMark = mark;
  }
}
