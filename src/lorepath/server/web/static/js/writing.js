// Writes to the store, and the status bar that reports the last write and offers Undo.

import { send } from "./api.js";
import { button, h } from "./dom.js";
import { iconButton } from "./icons.js";
import { withCommands } from "./states.js";
import { store } from "./store.js";

const region = document.querySelector("#outcome");
// The writes of this view, latest last, as the server answered them. One that can't be undone has no `undo`.
let writes = [];
// Writes are sent one at a time, in the order of the presses. `waiting` names those that are not answered yet.
let queue = Promise.resolve();
const waiting = new Set();
// Why writes were refused since the queue was last empty. The report of a later write must not hide that.
let refusals = [];
// Whether the next view goes on with this one's writes.
let isCarriedOver = false;

addEventListener("beforeunload", (event) => waiting.size > 1 && event.preventDefault());

function inTurn(name, task) {
  if (!waiting.size) refusals = [];
  waiting.add(name);
  const result = queue.then(task).finally(() => waiting.delete(name));
  queue = result.catch(() => null);
  return result;
}

function report(said, notes, action) {
  tell(said, [...notes, ...refusals.map((reason) => `An earlier action was not done. ${reason}`)].filter(Boolean).join("\n"), action);
  dispatchEvent(new Event("written"));
}

function reportRefusal(error) {
  report("That was not done.", [reasonOf(error)]);
  refusals.push(reasonOf(error));
  return false;
}

async function perform(action, values, stack, onAnswer) {
  const insist = (error) => (error.isWarning && confirm(`${error.message} Go on?`) ? send(action, { ...values, is_confirmed: true }) : Promise.reject(error));
  const done = await send(action, values).catch(insist).finally(onAnswer);
  stack.push(done);
  report(done.said, [done.note], done.undo && button("Undo", once(() => inTurn(done, () => takeBack(done, stack)))));
}

/** Run a server action and report the result. Throws if the server rejects it. */
export function write(action, values) {
  const stack = writes;
  return inTurn(Symbol(action), () => perform(action, values, stack));
}

/**
 * Like `write`, but report an error instead of throwing it, and ignore a repeat of a waiting write. `onAnswer` is called
 * before the view reloads. Return whether the write succeeded.
 */
export async function attempt(action, values, onAnswer = () => {}) {
  const [name, stack] = [JSON.stringify([action, values]), writes];
  if (!waiting.has(name)) return inTurn(name, () => perform(action, values, stack, onAnswer).then(() => true, reportRefusal));
  queue.then(onAnswer);
  return false;
}

function reasonOf({ status, cycle, message }) {
  if (cycle) return "The link would close a cycle, which is not allowed.";
  return status === 409 ? "Someone else has edited it meanwhile." : message;
}

/** Undo the latest write that can be undone, once the waiting ones are answered. */
export function undo() {
  const stack = writes;
  inTurn(Symbol("undo"), () => {
    const lasting = stack.splice(stack.findLastIndex((done) => done.undo) + 1);
    if (stack.length) return takeBack(stack.at(-1), stack, lasting);
    return tell(lasting.length ? "That can't be undone." : "There is nothing to undo.");
  });
}

async function takeBack(done, stack, skipped = []) {
  if (!stack.includes(done)) return;
  try {
    const { said, note } = await send(done.undo.action, done.undo);
    report(said, [note, `Taken back: ${done.said}`, ...skipped.map((other) => `Can't be undone: ${other.said}`)]);
  } catch (error) {
    reportRefusal(error);
    // After an outage, the same undo can be tried again.
    if (error.status === 0 || error.status >= 500) return;
  }
  stack.splice(stack.indexOf(done), 1);
}

export const dismiss = () => region.replaceChildren();

/** Clear the undo stack. Called on leaving a view, since an undo would then affect something that is not visible. */
export function forgetWrites() {
  if (isCarriedOver) {
    isCarriedOver = false;
    return;
  }
  writes = [];
  dismiss();
}

/** Go back to the view that sent the user here, which shows the last write and can undo it. */
export function returnWithWrites() {
  isCarriedOver = true;
  history.back();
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
