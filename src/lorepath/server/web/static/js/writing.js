// Writing to the store, and the line at the foot of the window that tells of the last write and offers its undoing.

import { send } from "./api.js";
import { button, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { withCommands } from "./states.js";
import { store } from "./store.js";

const region = document.querySelector("#outcome");
let isWriting = false;
let undoLast = null;

/** Do one of the server's actions, and tell of it. A refusal is thrown. */
export async function write(action, values) {
  const { said, note, undo } = await send(action, values);
  undoLast = undo && (() => attempt(undo.action, undo));
  tell(said, note, undo && button("Undo", once(undoLast)));
  dispatchEvent(new Event("written"));
}

/** As `write`, but it tells of a refusal too. True if the write was made. */
export async function attempt(action, values) {
  if (isWriting) return false;
  isWriting = true;
  try {
    await write(action, values);
    return true;
  } catch (error) {
    undoLast = null;
    tell("That was not done.", error.status === 409 ? "Someone else has edited it meanwhile." : error.message);
    return false;
  } finally {
    isWriting = false;
  }
}

export const undo = () => undoLast?.();

/** A listener that passes over the second click of a double click, which may land on what the first has brought. */
export const once = (listener) => (event) => event.detail > 1 || listener(event);

/** A button for an action, if this page may write. */
export const actionButton = (text, action, values, attributes) =>
  store.may_write && button(text, once(() => attempt(action, values)), attributes);

function tell(said, note, action) {
  const text = h("p", {}, h("bdi", {}, said), note && h("small", {}, withCommands(note)));
  const close = () => {
    undoLast = null;
    region.replaceChildren();
  };
  const hadFocus = region.contains(document.activeElement);
  region.replaceChildren(h("div", {}, text, action, iconButton("close", "Dismiss", close)));
  if (hadFocus) region.querySelector("button").focus();
}
