// One memory in full, beside the drawing of its neighbourhood. The `do` parameter names the open form.

import { addressOf, change, changed } from "../address.js";
import { ask, glance } from "../api.js";
import { memoryLink, projectLink, staleNote, standingMarks, tagLinks, time, typeBadge } from "../controls/badges.js";
import { conflictChoices } from "../controls/sides.js";
import { button, h, setTitle } from "../dom.js";
import { dropDrafts, hasDraft } from "../drafts.js";
import { number, trailOf } from "../format.js";
import { put } from "../put.js";
import { command, load } from "../states.js";
import { store } from "../store.js";
import { contents, findPlace, marker, rendered } from "../text.js";
import { actionButton, attempt, once } from "../writing.js";
import { fix, showForm } from "./memory-forms.js";
import { impliedSection, linkSections, outlineSection } from "./memory-links.js";
import { historySection, mergedSection, revisionsSection } from "./memory-past.js";
import { toolbars } from "./memory-toolbars.js";
import { Neighbourhood } from "./neighbourhood.js";

// Content longer than this gets a wider column, and the drawing a narrower one.
const SHORT_TEXT = 300;
// The minimum window width for a two-sided tree.
const WIDE_WINDOW = { alone: 1200, besideText: 1640 };

export function memoryView() {
  const header = h("header", {});
  const working = h("div", { class: "working" });
  const article = h("article", {});
  const neighbourhood = new Neighbourhood();
  const layout = h("div", { class: "memory" }, header, working, article, neighbourhood.element);
  const fate = h("div", { class: "fate", role: "status" });
  const element = h("section", {});
  // The full id, once it is known. A title or id prefix may stop matching after a change.
  let id = null;

  /** If loading fails while a form has unsaved input, keep the current layout instead of showing the error. */
  const buildOrStay = (params, signal) =>
    build(params, signal).catch((error) => (working.querySelector(".typed") && layout.isConnected ? [fate, layout] : Promise.reject(error)));

  async function build(params, signal) {
    // The heading that a link leads to may be anywhere in the text.
    const memory = await ask("memory", { ...(id && { id }), ...(params.has("heading") && { all: 1 }) }, signal, params);
    id ??= memory.taken_in.find((other) => other.id === params.get("id"))?.id ?? memory.id;
    const card = (await glance([memory.id], signal)).get(memory.id);
    const mark = marker(params.get("q"), memory.sought);
    setTitle(memory.title);
    const isWordy = memory.content.length > SHORT_TEXT || params.has("do");
    const isNarrow = innerWidth < (isWordy ? WIDE_WINDOW.besideText : WIDE_WINDOW.alone);
    const isDrawn = card && params.get("do") !== "edit";
    layout.classList.toggle("wordy", isWordy);
    neighbourhood.element.hidden = !isDrawn;
    put(fate, fateNote(memory, id));
    put(header, heading({ ...card, ...memory }, params, mark));
    // Only the edit form gets the text as it is stored, with any secret in it.
    const isEdited = store.may_write && params.get("do") === "edit";
    showForm(working, params.get("do"), id, isEdited ? await ask("editing", { id }, signal) : memory);
    const drawn = isDrawn && neighbourhood.show(card, isNarrow, params, signal);
    await Promise.all([load(article, signal, () => body(memory, params, mark, signal)), drawn]);
    return [fate, layout];
  }

  setTitle("Memory");
  return {
    element,
    show: (params, signal) => load(element, signal, () => buildOrStay(params, signal)),
    startingPoint: (params) =>
      working.querySelector("input, textarea") ||
      findPlace(article, params.get("heading")) ||
      article.querySelector(".revisions .meant") ||
      article.querySelector(".content mark:not(.highlight)"),
  };
}

function heading(memory, params, mark) {
  const marks = [projectLink(memory.project), ...standingMarks(memory)].filter(Boolean);
  const [mainActions, otherActions] = toolbars(actions(memory));
  return [
    otherActions,
    h("p", { class: "kicker" }, typeBadge(memory.type), h("span", { class: "place" }, trailOf(memory))),
    h("h1", { class: memory.title.length > 90 && "long", dir: "auto" }, mark(memory.title)),
    memory.summary && h("p", { class: "summary", dir: "auto" }, mark(memory.summary)),
    marks.length + memory.tags.length > 0 && h("p", { class: "tags" }, marks, tagLinks(memory.tags)),
    store.may_write && params.get("do") !== "edit" && hasDraft(memory.id) && h("p", { class: "note" }, "You have an unsaved edit of it. ", h("a", { href: changed({ do: "edit" }) }, "Open the draft")),
    staleNote(memory),
    memory.to_release && h("p", { class: "note" }, `A sync does not send ${memory.to_release.what}.`),
    memory.conflict && h("p", { class: "conflict note bad" }, `A sync conflict. ${memory.conflict} ${memory.conflict_choices.length ? "Choose a version, or edit it." : "Edit or confirm it."}`),
    conflictChoices(memory.conflict_choices, { id: memory.id, expected: memory.updated_at }, (_, action, values) => fix(action, values)),
    mainActions,
    !store.may_write && h("p", { class: "quiet" }, "This tab is read-only. To write, open the address that lorepath view prints."),
  ];
}

/** Say that the memory that was opened is deleted or merged. It stays in sight however far the reader has scrolled. */
function fateNote({ id, taken_in: merged, deleted_at: at, argument, survivor, survivor_comes_first: isBlocked }, askedId) {
  const takenIn = merged.find((other) => other.id === askedId);
  if (!at) return id !== askedId && h("p", { class: "note" }, h("bdi", {}, takenIn?.name ?? "The memory that you opened"), " was merged into this memory.", strandedDraft(askedId));
  const link = () => memoryLink(survivor.id, survivor.name);
  const wayBack = isBlocked ? [" To bring it back, first restore ", link(), "."] : !store.may_write && [" To bring it back: ", command(`lorepath restore ${argument}`)];
  return h("p", { class: "deleted note bad" }, "This memory was ", survivor ? ["merged into ", link()] : "deleted", " on ", time(at), ".", wayBack);
}

function strandedDraft(id) {
  const discard = ({ target }) => {
    dropDrafts(id);
    target.parentNode.remove();
  };
  return hasDraft(id) && h("span", {}, " Unmerge it to go on with your unsaved edit of it. ", button("Discard the edit", discard, { class: "button small" }));
}

const fixButton = (text, action, values, attributes) => store.may_write && button(text, once(() => fix(action, values)), attributes);

function actions(memory) {
  const { id, status, updated_at: expected } = memory;
  const opener = (text, kind) => store.may_write && button(text, () => change({ do: kind }, { replace: true }), { "data-key": kind });
  if (memory.deleted_at) return [!memory.survivor_comes_first && actionButton("Restore", "restore", { ids: [id] }, { "data-key": "delete" }), opener("Redact", "redact")];
  const paths = ["from", "to"].map((end) => h("a", { class: "button", href: addressOf("paths", { [end]: id }) }, `Paths ${end} here`));
  if (memory.is_mirrored) return [opener("Link", "link"), paths];
  const [finish, next] = status === "done" ? ["Reopen", "open"] : ["Done", "done"];
  return [
    opener("Edit", "edit"),
    (status || store.work_types.includes(memory.type)) && actionButton(finish, "update", { id, status: next, expected }, { "data-key": "done" }),
    fixButton("Confirm", "confirm", { id, expected }, { title: "Say that it is still true" }),
    memory.to_release && store.may_write && button("Share", once(() => share(memory))),
    opener("Link", "link"),
    opener("Merge", "merge"),
    opener("Redact", "redact"),
    fixButton("Delete", "delete", { ids: [id], expected: { [id]: expected } }, { "data-key": "delete" }),
    paths,
  ];
}

function share({ id, updated_at: expected, to_release: { what, is_out_of_sight: isOutOfSight } }) {
  if (!isOutOfSight || confirm(`Let the next sync publish ${what}?`)) attempt("share", { id, expected });
}

async function body(memory, params, mark, signal) {
  const isLive = !memory.deleted_at;
  const [links, revisions, history] = await Promise.all([
    isLive && linkSections(memory, params, signal),
    memory.revision > 1 && revisionsSection(memory, params, signal),
    isLive && historySection(memory, params, signal),
  ]);
  const about = [
    ["Created", time(memory.created_at)],
    ["Updated", [time(memory.updated_at), memory.author && [" by ", h("bdi", {}, memory.author)]]],
    ["Importance", String(memory.importance)],
    ["ID", h("code", {}, memory.id)],
    memory.is_mirrored && ["Mirrored", "It can be changed only in its source."],
  ];
  return [
    memory.content !== memory.title && memory.text.length > 0 && content(memory, params.has("typed"), mark),
    factsSection("Properties", { aliases: memory.aliases, ...memory.properties }, propertyRow),
    facts(about.filter(Boolean)),
    factsSection("Context", memory.context),
    links,
    impliedSection(memory),
    isLive && mergedSection(memory),
    revisions,
    history,
    outlineSection(memory),
  ];
}

function content({ id, text, is_cut: isCut, content: whole }, isAsTyped, mark) {
  const toggle = button(isAsTyped ? "Show it rendered" : "Show it as typed", () => change({ typed: !isAsTyped && 1 }, { replace: true }), { class: "button small", "data-key": "typed" });
  const showAll = () => change({ all: 1 }, { replace: true });
  const more = isCut && button(`Show all ${number(whole.length)} characters`, showAll, { "data-key": "content" });
  const blocks = isAsTyped ? h("pre", { class: "typed-text", dir: "auto" }, mark(whole)) : [text.map((block) => rendered(block, mark)), more];
  const shown = h("div", { class: "content", tabindex: -1, "data-key": !isCut && "content" }, blocks);
  return h("div", { class: "text" }, contents(id, shown), shown, toggle);
}

const isBlank = (value) => value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

function factsSection(name, values, row = factRow) {
  const rows = Object.entries(values).filter(([, value]) => !isBlank(value));
  return rows.length > 0 && h("section", { "data-anchor": name }, h("h2", {}, name), facts(rows.map(row)));
}

const propertyRow = ([name, values]) => [name.replaceAll("_", " "), values.map((value, index) => [index > 0 && ", ", rendered(value, String)])];

function factRow([name, value]) {
  const flat = [value].flat().every((item) => typeof item !== "object");
  return [name.replaceAll("_", " "), flat ? [value].flat().join(", ") : h("pre", {}, JSON.stringify(value, null, 2))];
}

const facts = (rows) => h("dl", { class: "facts" }, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
