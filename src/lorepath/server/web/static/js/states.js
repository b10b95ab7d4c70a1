// Placeholders for a view's content: loading, empty and error states.

import { Refusal } from "./api.js";
import { button, h, s } from "./dom.js";
import { put } from "./put.js";
import { store } from "./store.js";

// Each picture is a solid line, a dotted line, and the places of its dots.
const PICTURES = {
  path: ["", "M20 44h18c22 0 22-28 44-28h18", [20, 44], [100, 16]],
  apart: ["M14 30h26M80 30h26M54 40l12-20", "M46 30h4M70 30h4", [14, 30], [106, 30]],
  tree: ["M28 30h14c16 0 16-20 32-20h18M42 30h50M42 30c16 0 16 20 32 20h18", "", [28, 30], [92, 10], [92, 30], [92, 50]],
  lost: ["M56 8a17 17 0 1 0 .01 0M68 37l15 15", ""],
};
const HEADINGS = { 0: "Lorepath is not answering", 401: "The token was not accepted", 403: "This page needs its key", 400: "Invalid request", 404: "Not found" };

/** Show a shell command, with the `--db` option for this store added. */
export function command(text) {
  const lacksStore = text.startsWith("lorepath ") && !/ --db |^lorepath demo/.test(text) && store.db_option;
  // No option may come after `--`.
  return h("code", {}, lacksStore ? text.replace(/(?<=^lorepath \S+)(?= -- )|$/, () => ` ${store.db_option}`) : text);
}

/** Render the parts of a text between backticks as code. */
export const withCommands = (text) => text.split("`").map((part, index) => (index % 2 ? command(part) : part));

export function state(picture, heading, text, ...actions) {
  const [solid, dotted, ...dots] = PICTURES[picture];
  return h(
    "div",
    { class: "state", role: "status" },
    s(
      "svg",
      { viewBox: "0 0 120 60", "aria-hidden": "true" },
      s("path", { d: solid }),
      s("path", { d: dotted, class: "dotted" }),
      dots.map(([cx, cy]) => s("circle", { cx, cy, r: 5.5 })),
    ),
    h("h2", {}, heading),
    h("p", {}, withCommands(text)),
    h("div", { class: "actions" }, actions),
  );
}

const headingOf = (error) => HEADINGS[error.status] ?? "The store can't be read";

export const outage = document.querySelector("#outage");

export function showOutage(error) {
  put(outage, h("p", { class: "note bad", role: "alert" }, h("strong", {}, `${headingOf(error)}, so this may be out of date. `), withCommands(error.message)));
}

export function failure(error, retry) {
  if (!(error instanceof Refusal)) reportError(error);
  const lasting = error.status === 400 || error.status === 404;
  const action = lasting ? h("a", { class: "button", href: "#/search" }, "Go to search") : button("Try again", error.status === 401 ? () => location.reload() : retry);
  const element = state(error.status === 404 ? "lost" : "apart", headingOf(error), error.message, action);
  element.classList.add("failure");
  element.role = "alert";
  return element;
}

/** Whether the server is down, or has restarted with another key. */
const isOutage = (error) => [0, 401, 403].includes(error.status);

/**
 * Put the result of `build` into `region`. The old content stays while loading, and is dimmed if that is slow. It also
 * stays if an outage interrupts a refresh.
 */
export async function load(region, signal, build, waiting = "Loading…") {
  region.ariaBusy = "true";
  if (!region.firstChild && waiting) put(region, h("p", { class: "loading", role: "status" }, waiting));
  const content = await build().catch((error) => {
    if (signal.aborted) return null;
    if (isOutage(error)) showOutage(error);
    const stays = isOutage(error) && region.closest("main.quietly") && !region.querySelector(":scope > .loading");
    return stays ? [...region.childNodes] : failure(error, () => load(region, signal, build, waiting));
  });
  if (signal.aborted) return;
  put(region, content);
  region.ariaBusy = null;
}
