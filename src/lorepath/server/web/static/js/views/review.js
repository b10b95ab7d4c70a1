// The Review view: lists ("piles") of memories to check. Each row has up to three actions, as buttons and as keys.

import { addressOf } from "../address.js";
import { ask } from "../api.js";
import { memoryLink, projectLink, staleNote, standingMarks, time, typeBadge } from "../controls/badges.js";
import { fieldRow, projectField } from "../controls/fields.js";
import { conflictChoices } from "../controls/sides.js";
import { syncState } from "../controls/sync-state.js";
import { button, h, setTitle } from "../dom.js";
import { number } from "../format.js";
import { load, withCommands } from "../states.js";
import { store } from "../store.js";
import { actionButton, attempt, once, tell } from "../writing.js";

// By kind of pile: its heading, and the help line that explains its buttons.
const PILES = {
  secrets: ["Secrets", "Keep takes it off this list, and a sync still holds it back. Redact erases the secret. Redact and delete also deletes the memory."],
  conflicts: ["Sync conflicts", "Keep confirms the current version. Edit opens the memory for editing."],
  stale: ["Stale", "Keep confirms that it is still true. Edit opens the memory for editing."],
  copies: ["Near copies", "Keep leaves them separate. Merge merges them into the first. Delete copies deletes all but the first, after asking."],
  new: ["New since the last review", "Keep marks it as reviewed. Edit opens the memory for editing."],
};
const ROWS = ".pile > ol > li";
// The focused row; whether someone else's write moved the focus there; and whether the focus waits for more rows.
const place = { row: null, isUnasked: false, awaitsRows: false };
// The rows that the user has acted on, by name: `{kind, isWritten}`. Each stays inert until its pile is read after the write.
const finished = new Map();

export function reviewView() {
  Object.assign(place, { row: null, awaitsRows: false });
  const fields = fieldRow(projectField());
  const sync = h("div", {});
  const regions = Object.keys(PILES).map((kind) => [kind, h("div", {})]);
  const keys = [h("kbd", {}, "↑"), " ", h("kbd", {}, "↓"), " move, ", h("kbd", {}, "K"), " keeps, ", h("kbd", {}, "M"), " edits, redacts or merges, ", h("kbd", {}, "D"), " deletes and ", h("kbd", {}, "U"), " undoes."];
  const lead = h("p", {}, "Memories to check. ", store.may_write ? keys : withCommands("To act on them, open the address that `lorepath view` prints."));
  const element = h(
    "section",
    { class: "review sheet", tabindex: -1, keydown: press, focusin: ({ target }) => noteFocus(target) },
    h("header", {}, h("div", {}, h("h1", {}, "Review"), lead), fields.element),
    sync,
    regions.map(([, region]) => region),
  );
  return {
    element,
    firstFocus: () => element,
    show(params, signal) {
      setTitle("Review");
      fields.show(params);
      const project = params.get("project");
      // Each pile loads separately, since two of them first scan the whole store.
      const loadPile = async ([kind, region]) => {
        await load(region, signal, () => currentPile(kind, project, signal), `${PILES[kind][0]}…`);
        if (place.awaitsRows && document.activeElement === element) focusOn(openRows()[0]);
      };
      return Promise.all([load(sync, signal, () => syncState(signal), ""), ...regions.map(loadPile)]);
    },
  };
}

async function currentPile(kind, project, signal) {
  const written = [...finished].filter(([, mark]) => mark.kind === kind && mark.isWritten);
  const answer = await ask("review", { kind, project }, signal);
  for (const [name, mark] of written) if (finished.get(name) === mark) finished.delete(name);
  return pile(kind, answer, project);
}

const openRows = () => [...document.querySelectorAll(`${ROWS}:not([inert])`)];
const focusOn = (row, options) => row?.querySelector("h3 a").focus(options);

function noteFocus(target) {
  const row = target.closest("li[data-anchor]");
  if (row === place.row) return;
  const wasTakenAway = place.row && !place.row.isConnected;
  Object.assign(place, { row, isUnasked: Boolean(wasTakenAway), awaitsRows: false });
}

/**
 * Finish the row of a pressed button at once, with any other row of a memory that the write removes, and move the focus
 * on. The write waits its turn, and the rows come back if it is refused.
 */
function finish({ target, detail: clicks }, action, values) {
  const row = target.closest(ROWS);
  const rows = openRows();
  const at = rows.indexOf(row);
  if (at < 0) return;
  const ending = rows.filter((other) => other === row || values.ids?.includes(other.dataset.id));
  const next = [...rows.slice(at), ...rows.slice(0, at).reverse()].find((other) => !ending.includes(other));
  if (next) focusOn(next, { preventScroll: clicks > 0 });
  else row.closest(".review").focus({ preventScroll: true });
  place.awaitsRows = !next;
  const marks = ending.map((one) => {
    const mark = { kind: one.closest(".pile").dataset.kind, isWritten: false };
    finished.set(one.dataset.anchor, mark);
    one.inert = true;
    return mark;
  });
  attempt(action, values, () => marks.forEach((mark) => (mark.isWritten = true)));
}

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const row = event.target.closest("li[data-anchor]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const rows = openRows();
    event.preventDefault();
    focusOn(rows[rows.indexOf(row) + step]);
    return;
  }
  const choice = [...(row?.querySelectorAll("[aria-keyshortcuts]") ?? [])].find((one) => one.getAttribute("aria-keyshortcuts") === event.key.toLowerCase());
  if (!choice || event.repeat) return;
  if (place.isUnasked) tell("Someone else has dealt with the row that you were on.", "Press the key again if it is meant for this one.");
  else choice.click();
  place.isUnasked = false;
}

function pile(kind, { items, total, note, watermark }, project) {
  const [heading, meaning] = PILES[kind];
  const keepAll = kind === "new" && total > 0 && actionButton(`Keep all ${number(total)}`, "keep_all_new", { project, watermark }, { class: "button small" });
  return h(
    "section",
    { class: "pile", "data-kind": kind },
    h("header", {}, h("h2", {}, `${heading} `, h("span", { class: "count" }, number(total))), keepAll),
    note && h("p", { class: "quiet" }, withCommands(note)),
    total > 0 && store.may_write && h("p", { class: "quiet" }, meaning),
    h("ol", {}, items.map((item) => row(kind, item))),
    total > items.length && h("p", { class: "quiet" }, `And ${number(total - items.length)} more, which appear as you clear these.`),
  );
}

function row(kind, item) {
  const [{ id }] = item.memories;
  const name = `${kind} ${id}`;
  const choice = ([key, [text, act]]) => act && button(text, once(act), { "aria-keyshortcuts": key, "data-key": `${text} ${name}` });
  return h(
    "li",
    { "data-anchor": name, "data-id": id, inert: finished.has(name) },
    item.memories.map((hit) => summary(hit, name, item)),
    conflictChoices(item.conflict_choices, { id, expected: item.updated_at[id] }, finish),
    store.may_write && h("p", { class: "actions" }, Object.entries(choicesFor(kind, item)).map(choice)),
  );
}

function summary(hit, name, { author, memories, is_deleted: isDeleted, is_mirrored: isMirrored }) {
  const marks = [projectLink(hit.project), standingMarks(hit), isDeleted && h("span", { class: "mark" }, "deleted"), isMirrored && h("span", { class: "mark" }, "mirrored: edit it in its source")];
  return h(
    "div",
    {},
    h("h3", {}, memoryLink(hit.id, hit.title, { "data-key": `${name} ${hit.id}` })),
    h("p", { class: "snippet" }, hit.snippet),
    hit.why && h("p", { class: "why" }, hit.why),
    staleNote(hit),
    h("p", { class: "tags" }, typeBadge(hit.type), marks, time(hit.created_at), author && memories.length === 1 && h("bdi", { class: "quiet" }, author)),
  );
}

/** Return a row's actions as `[label, handler]` by shortcut key. A falsy handler means that the action is unavailable. */
function choicesFor(kind, { memories, ticket, updated_at: expected, is_deleted: isDeleted, is_mirrored: isMirrored }) {
  const [{ id, title }, ...others] = memories;
  const ids = others.map((other) => other.id);
  const acting = (action, values, question) => (event) => (!question || confirm(question)) && finish(event, action, values);
  const keep = ticket ? acting("keep", { ticket }) : acting("confirm", { id, expected: expected[id] });
  const remove = acting("delete", { ids: [id], expected });
  const erasing = `Erase each secret from “${title}”, its revisions and its links? That can't be undone.`;
  // Ask first: the memories only have similar words, and may be about different things.
  const deleteCopies = acting("delete", { ids, expected }, `Keep “${title}”, and delete these?\n${others.map((other) => other.title).join("\n")}`);
  if (isMirrored) return { k: ["Keep", ticket && keep] };
  if (kind === "secrets") return { k: ["Keep", keep], m: ["Redact", acting("redact", { id }, erasing)], d: ["Redact and delete", !isDeleted && acting("redact_and_delete", { id, expected }, erasing)] };
  if (kind === "copies") return { k: ["Keep", keep], m: ["Merge", acting("merge", { into: id, ids })], d: ["Delete copies", deleteCopies] };
  return { k: ["Keep", keep], m: ["Edit", () => (location.hash = addressOf("memory", { id, do: "edit" }))], d: ["Delete", remove] };
}
