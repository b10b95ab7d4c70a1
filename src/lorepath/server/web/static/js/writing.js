// Writes to the store, and the status bar that reports the last write and offers Undo.

import { send } from "./api.js";
import { button, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { withCommands } from "./states.js";
import { store } from "./store.js";

const region = document.querySelector("#outcome");
// The undo request for each write in this view, latest last. Null for a write that can't be undone.
let undos = [];
let isWriting = false;

/** Run a server action and report the result. Throws if the server rejects it. */
export async function write(action, values, { isUndo = false } = {}) {
  const done = await send(action, values);
  if (!isUndo) undos.push(done.undo);
  tell(done.said, done.note, !isUndo && done.undo && button("Undo", once(undo)));
  dispatchEvent(new Event("written"));
}

/** Like `write`, but report an error instead of throwing it. Return whether the write succeeded. */
export async function attempt(action, values, options) {
  if (isWriting) return false;
  isWriting = true;
  try {
    await write(action, values, options);
    return true;
  } catch (error) {
    tell("That was not done.", reasonOf(error));
    return false;
  } finally {
    isWriting = false;
  }
}

function reasonOf({ status, cycle, message }) {
  if (cycle) return "The link would close a cycle, which is not allowed.";
  return status === 409 ? "Someone else has edited it meanwhile." : message;
}

export function undo() {
  if (isWriting) return;
  if (!undos.at(-1)) tell(undos.length ? "That can't be undone." : "There is nothing to undo.");
  else attempt(undos.at(-1).action, undos.pop(), { isUndo: true });
}

export const dismiss = () => region.replaceChildren();

/** Clear the undo stack. Called on leaving a view, since an undo would then affect something that is not visible. */
export function forgetWrites() {
  undos = [];
  dismiss();
}

/** Wrap a listener to ignore the second click of a double click, which may land on content that the first one loaded. */
export const once = (listener) => (event) => event.detail > 1 || listener(event);

/** A button for an action, if this page may write. */
export const actionButton = (text, action, values, attributes) =>
  store.may_write && button(text, once(() => attempt(action, values)), attributes);

export function tell(said, note, action) {
  const text = h("p", {}, h("bdi", {}, said), note && h("small", {}, withCommands(note)));
  const hadFocus = region.contains(document.activeElement);
  region.replaceChildren(h("div", {}, text, action, iconButton("close", "Dismiss", dismiss)));
  if (hadFocus) region.querySelector("button").focus();
}
