// The Review view: lists ("piles") of memories to check. Each row has up to three actions, as buttons and as keys.

import { addressOf } from "../address.js";
import { ask } from "../api.js";
import { memoryLink, projectLink, staleNote, standingMarks, time, typeBadge } from "../controls/badges.js";
import { fieldRow, projectField } from "../controls/fields.js";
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
const ROW_LINKS = ".pile > ol > li > div:first-child h3 a";
// The focused row; whether the user has acted on it; and whether someone else's write moved the focus there.
const place = { row: null, isDealtWith: false, isUnasked: false };

export function reviewView() {
  place.row = null;
  const fields = fieldRow(projectField());
  const sync = h("div", {});
  const regions = Object.keys(PILES).map((kind) => [kind, h("div", {})]);
  const keys = [h("kbd", {}, "↑"), " ", h("kbd", {}, "↓"), " move, ", h("kbd", {}, "K"), " keeps, ", h("kbd", {}, "M"), " edits, redacts or merges, ", h("kbd", {}, "D"), " deletes and ", h("kbd", {}, "U"), " undoes."];
  const lead = h("p", {}, "Memories to check. ", store.may_write ? keys : withCommands("To act on them, open the address that `lorepath view` prints."));
  const element = h(
    "section",
    { class: "review sheet", tabindex: -1, keydown: (event) => press(event, element), focusin: ({ target }) => noteFocus(target) },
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
      // Each pile loads separately, since two of them scan the whole store and may be slow.
      const pileOf = async (kind) => pile(kind, await ask("review", { kind, project }, signal), project);
      return Promise.all([load(sync, signal, () => syncState(signal), ""), ...regions.map(([kind, region]) => load(region, signal, () => pileOf(kind), `${PILES[kind][0]}…`))]);
    },
  };
}

function noteFocus(target) {
  const row = target.closest("li[data-anchor]");
  if (row === place.row) return;
  const wasTakenAway = place.row && !place.row.isConnected && !place.isDealtWith;
  Object.assign(place, { row, isDealtWith: false, isUnasked: Boolean(wasTakenAway) });
}

function press(event, view) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const row = event.target.closest("li[data-anchor]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) {
    const links = [...view.querySelectorAll(ROW_LINKS)];
    event.preventDefault();
    links[links.findIndex((link) => row?.contains(link)) + step]?.focus();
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
  const name = `${kind} ${item.memories[0].id}`;
  const acting = (act) => () => {
    place.isDealtWith = true;
    act();
  };
  const choice = ([key, [text, act]]) => act && button(text, once(acting(act)), { "aria-keyshortcuts": key, "data-key": `${text} ${name}` });
  return h(
    "li",
    { "data-anchor": name },
    item.memories.map((hit) => summary(hit, name, item)),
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
  const keep = () => (ticket ? attempt("keep", { ticket }) : attempt("confirm", { id, expected }));
  const remove = () => attempt("delete", { ids: [id] });
  const erase = () => confirm(`Erase each secret from “${title}”, its revisions and its links? That can't be undone.`) && attempt("redact", { id });
  // Ask first: the memories only have similar words, and may be about different things.
  const deleteCopies = () => confirm(`Keep “${title}”, and delete these?\n${others.map((other) => other.title).join("\n")}`) && attempt("delete", { ids });
  if (isMirrored) return { k: ["Keep", ticket && keep] };
  if (kind === "secrets") return { k: ["Keep", keep], m: ["Redact", erase], d: ["Redact and delete", !isDeleted && (async () => (await erase()) && remove())] };
  if (kind === "copies") return { k: ["Keep", keep], m: ["Merge", () => attempt("merge", { into: id, ids })], d: ["Delete copies", deleteCopies] };
  return { k: ["Keep", keep], m: ["Edit", () => (location.hash = addressOf("memory", { id, do: "edit" }))], d: ["Delete", remove] };
}
