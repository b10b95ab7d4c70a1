// One memory in full, beside the drawing of its neighbourhood.

import { addressOf, change } from "../address.js";
import { ask, glance } from "../api.js";
import { projectLink, standingMarks, tagLinks, time, typeBadge } from "../controls/badges.js";
import { button, h, put, setTitle } from "../dom.js";
import { number, trailOf } from "../format.js";
import { load } from "../states.js";
import { linksSection, outlineSection } from "./memory-links.js";
import { historySection, revisionsSection } from "./memory-past.js";
import { Neighbourhood } from "./neighbourhood.js";

// Laying out a million characters would hold the page up.
const FIRST_CHARACTERS = 3000;
const OUTLINE_DEPTH = 2;

export function memoryView() {
  const header = h("header", {});
  const article = h("article", {});
  const neighbourhood = new Neighbourhood();
  const layout = h("div", { class: "memory" }, header, neighbourhood.element, article);
  const element = h("section", {});

  async function build(params, signal) {
    const memory = await ask("memory", { id: params.get("id"), outline: OUTLINE_DEPTH }, signal);
    const centre = (await glance([memory.id], signal)).get(memory.id) ?? memory;
    setTitle(memory.title);
    put(header, heading(memory, centre));
    await Promise.all([load(article, signal, () => body(memory, params, signal)), neighbourhood.show(centre, params, signal)]);
    return layout;
  }

  setTitle("Memory");
  return { element, show: (params, signal) => load(element, signal, () => build(params, signal)) };
}

function heading(memory, centre) {
  const pathLink = (end) => h("a", { class: "button", href: addressOf("paths", { [end]: memory.id }) }, `Paths ${end} here`);
  const marks = [projectLink(memory.project), ...standingMarks(memory)].filter(Boolean);
  return [
    h("p", { class: "kicker" }, typeBadge(memory.type), h("span", { class: "place" }, trailOf(centre))),
    h("h1", { class: memory.title.length > 90 && "long", dir: "auto" }, memory.title),
    memory.summary && h("p", { class: "summary", dir: "auto" }, memory.summary),
    marks.length + memory.tags.length > 0 && h("p", { class: "tags" }, marks, tagLinks(memory.tags)),
    h("p", { class: "actions" }, pathLink("from"), pathLink("to")),
  ];
}

async function body(memory, params, signal) {
  const context = Object.entries(memory.context).filter(([, value]) => !isBlank(value));
  const about = [
    ["Created", time(memory.created_at)],
    ["Updated", [time(memory.updated_at), memory.author && [" by ", h("bdi", {}, memory.author)]]],
    ["Importance", String(memory.importance)],
    ["ID", h("code", {}, memory.id)],
  ];
  return [
    memory.content !== memory.title && content(memory.content, params.has("all")),
    facts(about),
    context.length > 0 && h("section", {}, h("h2", {}, "Context"), facts(context.map(contextRow))),
    linksSection(memory),
    memory.revision > 1 && (await revisionsSection(memory, params, signal)),
    await historySection(memory, params, signal),
    outlineSection(memory),
  ];
}

function content(text, isAllWanted) {
  if (isAllWanted || text.length <= FIRST_CHARACTERS) return h("div", { class: "content", tabindex: -1, "data-key": "content" }, text);
  const showAll = () => change({ all: 1 }, { replace: true });
  const more = button(`Show all ${number(text.length)} characters`, showAll, { "data-key": "content" });
  return h("div", { class: "content" }, `${text.slice(0, FIRST_CHARACTERS)}…\n`, more);
}

const isBlank = (value) => value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

function contextRow([name, value]) {
  const flat = [value].flat().every((item) => typeof item !== "object");
  return [name.replaceAll("_", " "), flat ? [value].flat().join(", ") : h("pre", {}, JSON.stringify(value, null, 2))];
}

const facts = (rows) => h("dl", { class: "facts" }, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
