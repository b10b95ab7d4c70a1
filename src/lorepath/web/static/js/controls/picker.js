// A combobox that picks one memory by name or id. Memories of one name differ by their trail and id.

import { ask, glance } from "../api.js";
import { h, put } from "../dom.js";
import { trailOf } from "../format.js";
import { typeBadge } from "./badges.js";

const PAUSE_MS = 120;
const FETCHED = 40;
const OFFERED = 12;

export class Picker {
  #chosen = null;
  #options = [];
  #active = 0;
  #asking = new AbortController();
  #offered = null;

  constructor(label, onPick) {
    const id = `picker-${label.toLowerCase()}`;
    this.onPick = onPick;
    this.list = h("ul", { id: `${id}-list`, role: "listbox", "aria-label": `Choices for ${label}`, hidden: true });
    // Keeps the focus in the input, whose blur would close the list before a click lands.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
    this.place = h("span", { class: "place" });
    this.input = h("input", {
      id,
      type: "text",
      role: "combobox",
      placeholder: "Type a name…",
      autocomplete: "off",
      spellcheck: "false",
      "aria-autocomplete": "list",
      "aria-expanded": "false",
      "aria-controls": this.list.id,
      input: () => this.#search(),
      keydown: (event) => this.#press(event),
      focus: () => this.input.select(),
      blur: () => this.#close(),
    });
    const heading = h("div", { class: "picker-heading" }, h("label", { for: id }, label), this.place);
    this.element = h("div", { class: "picker" }, heading, this.input, this.list);
  }

  /** Show a memory as chosen, without disturbing someone who is typing. */
  show(memory) {
    this.#chosen = memory;
    if (!this.#offered) this.input.value = memory?.title ?? "";
    put(this.place, memory && trailOf(memory));
  }

  #search() {
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    this.#options = [];
    this.#offered = candidates(this.input.value.trim(), signal).then(
      (found) => signal.aborted || this.#offer(found, "Nothing has that name."),
      (error) => signal.aborted || this.#offer([], error.message),
    );
  }

  #offer(memories, otherwise) {
    this.#options = memories;
    const rows = memories.map((memory, index) => option(memory, `${this.list.id}-${index}`, () => this.#pick(memory)));
    put(this.list, rows.length ? rows : h("li", { class: "none", role: "status" }, otherwise));
    this.list.hidden = false;
    this.input.ariaExpanded = "true";
    if (rows.length) this.#activate(0);
  }

  #activate(index) {
    this.#active = (index + this.#options.length) % this.#options.length;
    const rows = [...this.list.children];
    rows.forEach((row, at) => (row.ariaSelected = String(at === this.#active)));
    this.input.setAttribute("aria-activedescendant", rows[this.#active].id);
    rows[this.#active].scrollIntoView({ block: "nearest" });
  }

  async #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") this.#close();
    if (step) {
      event.preventDefault();
      if (this.#options.length) this.#activate(this.#active + step);
      else if (!this.#offered) this.#search();
    }
    if (event.key === "Enter") {
      await this.#offered;
      if (this.#options.length) this.#pick(this.#options[this.#active]);
    }
  }

  #pick(memory) {
    this.#chosen = memory;
    this.#close();
    this.onPick(memory);
  }

  #close() {
    this.#asking.abort();
    this.#offered = null;
    this.#options = [];
    this.list.hidden = true;
    this.input.ariaExpanded = "false";
    this.input.removeAttribute("aria-activedescendant");
    this.show(this.#chosen);
  }
}

/** A search also matches content, so the memories that are named by the text are moved to the front. */
async function candidates(text, signal) {
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  const [byId, page] = await Promise.all([glance([text], signal), ask("search", { q: text, limit: FETCHED }, signal)]);
  const sought = text.toLowerCase();
  const fit = ({ title }) => {
    const name = title.toLowerCase();
    return (name === sought) + name.startsWith(sought) + name.includes(sought);
  };
  const byName = page.results.filter((hit) => !byId.has(hit.id)).sort((a, b) => fit(b) - fit(a));
  return [...byId.values(), ...byName].slice(0, OFFERED);
}

function option(memory, id, click) {
  const place = trailOf(memory) || (memory.snippet !== memory.title && memory.snippet);
  return h(
    "li",
    { id, role: "option", click },
    h("bdi", { class: "name" }, memory.title),
    typeBadge(memory.type),
    h("span", { class: "place" }, place),
    h("code", {}, memory.id.slice(0, 8)),
  );
}
