// What needs a person's look, in piles. Each row can be kept, mended or dropped, by its buttons or by one key.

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

// By kind: the heading, and what the three choices do.
const PILES = {
  secrets: ["Secrets", "Keep says that it is none. Mend erases it. Drop erases it, and deletes the memory."],
  conflicts: ["Sync conflicts", "Keep confirms it as it is. Mend opens it for editing. Drop deletes it."],
  stale: ["Stale", "Keep confirms that it is still true. Mend opens it for editing. Drop deletes it."],
  copies: ["Near copies", "Keep leaves them apart. Mend merges them into the first. Drop asks, and deletes all but the first."],
  new: ["New since the last review", "Keep ticks it off. Mend opens it for editing. Drop deletes it."],
};
const ROW_LINKS = ".pile > ol > li > div:first-child h3 a";
// The row that has the focus; whether the reader has acted on it; and whether another's write has put the focus there.
const place = { row: null, isDealtWith: false, isUnasked: false };

export function reviewView() {
  place.row = null;
  const fields = fieldRow(projectField());
  const sync = h("div", {});
  const regions = Object.keys(PILES).map((kind) => [kind, h("div", {})]);
  const keys = [h("kbd", {}, "↑"), " ", h("kbd", {}, "↓"), " move, ", h("kbd", {}, "K"), " keeps, ", h("kbd", {}, "M"), " mends, ", h("kbd", {}, "D"), " drops and ", h("kbd", {}, "U"), " undoes."];
  const lead = h("p", {}, "What needs a person. ", store.may_write ? keys : withCommands("To act on it, open the address that `lorepath view` prints."));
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
      // Each pile comes by itself, since two of them read the whole store.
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
    total > items.length && h("p", { class: "quiet" }, `And ${number(total - items.length)} more, which come up as you go.`),
  );
}

function row(kind, item) {
  const name = `${kind} ${item.memories[0].id}`;
  const acting = (act) => () => {
    place.isDealtWith = true;
    act();
  };
  const choice = ([text, act]) => act && button(text, once(acting(act)), { "aria-keyshortcuts": text[0].toLowerCase(), "data-key": `${text} ${name}` });
  return h(
    "li",
    { "data-anchor": name },
    item.memories.map((hit) => summary(hit, name, item)),
    store.may_write && h("p", { class: "actions" }, Object.entries(choicesFor(kind, item)).map(choice)),
  );
}

function summary(hit, name, { author, memories, is_deleted: isDeleted, is_mirrored: isMirrored }) {
  const marks = [projectLink(hit.project), standingMarks(hit), isDeleted && h("span", { class: "mark" }, "deleted"), isMirrored && h("span", { class: "mark" }, "mirrored: mend it in its source")];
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

function choicesFor(kind, { memories, ticket, updated_at: expected, is_deleted: isDeleted, is_mirrored: isMirrored }) {
  const [{ id, title }, ...others] = memories;
  const ids = others.map((other) => other.id);
  const keep = () => (ticket ? attempt("keep", { ticket }) : attempt("confirm", { id, expected }));
  const remove = () => attempt("delete", { ids: [id] });
  const erase = () => confirm(`Erase each secret from “${title}”, its revisions and its links? That can't be undone.`) && attempt("redact", { id });
  // They are alike only in their words, and may be different things.
  const dropCopies = () => confirm(`Keep “${title}”, and delete these?\n${others.map((other) => other.title).join("\n")}`) && attempt("delete", { ids });
  if (isMirrored) return { Keep: ticket && keep };
  if (kind === "secrets") return { Keep: keep, Mend: erase, Drop: !isDeleted && (async () => (await erase()) && remove()) };
  if (kind === "copies") return { Keep: keep, Mend: () => attempt("merge", { into: id, ids }), Drop: dropCopies };
  return { Keep: keep, Mend: () => (location.hash = addressOf("memory", { id, do: "edit" })), Drop: remove };
}
