// One memory in full, beside the drawing of its neighbourhood.

import { addressOf } from "../address.js";
import { ask, glance } from "../api.js";
import { tagLinks, time, typeBadge } from "../controls/badges.js";
import { button, h, put, setTitle } from "../dom.js";
import { number, trailOf } from "../format.js";
import { load } from "../states.js";
import { historySection, linksSection } from "./memory-links.js";
import { Neighbourhood } from "./neighbourhood.js";

// Laying out a million characters would hold the page up.
const FIRST_CHARACTERS = 3000;

export function memoryView() {
  const element = h("section", {});
  let shown = null;

  async function build(params, signal) {
    const memory = await ask("memory", { id: params.get("id") }, signal);
    const centre = (await glance([memory.id], signal)).get(memory.id) ?? memory;
    const neighbourhood = new Neighbourhood(centre);
    shown = { id: params.get("id"), neighbourhood };
    setTitle(memory.title);
    scrollTo(0, 0);
    neighbourhood.show(params, signal);
    return h("div", { class: "memory" }, heading(memory, centre), neighbourhood.element, body(memory));
  }

  return {
    element,
    show(params, signal) {
      if (shown && shown.id === params.get("id")) return shown.neighbourhood.show(params, signal);
      shown = null;
      setTitle("Memory");
      load(element, signal, () => build(params, signal));
    },
  };
}

function heading(memory, centre) {
  const pathLink = (end) => h("a", { class: "button", href: addressOf("paths", { [end]: memory.id }) }, `Paths ${end} here`);
  return h(
    "header",
    {},
    h("p", { class: "kicker" }, typeBadge(memory.type), h("span", { class: "place" }, trailOf(centre))),
    h("h1", { class: memory.title.length > 90 && "long", dir: "auto" }, memory.title),
    memory.summary && h("p", { class: "summary", dir: "auto" }, memory.summary),
    memory.tags.length > 0 && h("p", { class: "tags" }, tagLinks(memory.tags)),
    h("p", { class: "actions" }, pathLink("from"), pathLink("to")),
  );
}

function body(memory) {
  const context = Object.entries(memory.context).filter(([, value]) => !isBlank(value));
  const about = [
    ["Created", time(memory.created_at)],
    ["Updated", time(memory.updated_at)],
    ["Importance", String(memory.importance)],
    ["ID", h("code", {}, memory.id)],
  ];
  return h(
    "article",
    {},
    memory.content !== memory.title && content(memory.content),
    facts(about),
    context.length > 0 && h("section", {}, h("h2", {}, "Context"), facts(context.map(contextRow))),
    linksSection(memory),
    historySection(memory),
  );
}

function content(text) {
  const element = h("div", { class: "content" }, text.slice(0, FIRST_CHARACTERS));
  if (text.length > FIRST_CHARACTERS) {
    element.append("…\n", button(`Show all ${number(text.length)} characters`, () => put(element, text)));
  }
  return element;
}

const isBlank = (value) => value === null || value === "" || (typeof value === "object" && !Object.keys(value).length);

function contextRow([name, value]) {
  const flat = [value].flat().every((item) => typeof item !== "object");
  return [name.replaceAll("_", " "), flat ? [value].flat().join(", ") : h("pre", {}, JSON.stringify(value, null, 2))];
}

const facts = (rows) => h("dl", { class: "facts" }, rows.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]));
