// Writing to the store, and the line at the foot of the window that tells of the last write and offers its undoing.

import { send } from "./api.js";
import { button, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { withCommands } from "./states.js";
import { store } from "./store.js";

const region = document.querySelector("#outcome");
// How to take back each of this view's writes, the latest last. Null for one that can't be.
let undos = [];
let isWriting = false;

/** Do one of the server's actions, and tell of it. A refusal is thrown. */
export async function write(action, values, { isUndo = false } = {}) {
  const done = await send(action, values);
  if (!isUndo) undos.push(done.undo);
  tell(done.said, done.note, !isUndo && done.undo && button("Undo", once(undo)));
  dispatchEvent(new Event("written"));
}

/** As `write`, but it tells of a refusal too. True if the write was made. */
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
  if (cycle) return "The link would close a cycle, and no new link may.";
  return status === 409 ? "Someone else has edited it meanwhile." : message;
}

export function undo() {
  if (isWriting) return;
  if (!undos.at(-1)) tell(undos.length ? "That can't be undone." : "There is nothing to undo.");
  else attempt(undos.at(-1).action, undos.pop(), { isUndo: true });
}

export const dismiss = () => region.replaceChildren();

/** On leaving a view, where an undo would be about something that is out of sight. */
export function forgetWrites() {
  undos = [];
  dismiss();
}

/** A listener that passes over the second click of a double click, which may land on what the first has brought. */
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
