// A combobox that picks one memory by name or id. Options show a location and id, to distinguish equal titles.

import { ask, glance } from "../api.js";
import { h } from "../dom.js";
import { placeOf } from "../format.js";
import { put } from "../put.js";
import { typeBadge } from "./badges.js";

const PAUSE_MS = 120;
const FETCHED = 40;
const OFFERED = 12;

export class Picker {
  #chosen = null;
  #options = [];
  #active = 0;
  #asking = new AbortController();
  // While the user is typing: a promise that resolves once the options for the current text are loaded.
  #offered = null;

  /**
   * `onPick` receives the memory's id, or "" for none, and whether the input still has the focus. With `needsLinks`,
   * memories without links rank below other title matches. With `neverGuesses`, leaving the input picks an option
   * only if it is the one exact match by title or id.
   */
  constructor(label, { onPick = () => {}, placeholder = "Type a name…", needsLinks = false, neverGuesses = false } = {}) {
    const id = `picker-${label.toLowerCase().replaceAll(" ", "-")}`;
    Object.assign(this, { onPick, needsLinks, neverGuesses });
    this.list = h("ul", { id: `${id}-list`, role: "listbox", "aria-label": `Choices for ${label}`, hidden: true });
    // Keeps the focus in the input, whose blur would close the list before a click lands.
    this.list.addEventListener("mousedown", (event) => event.preventDefault());
    this.place = h("span", { class: "place" });
    this.input = h("input", {
      id,
      type: "text",
      role: "combobox",
      placeholder,
      autocomplete: "off",
      spellcheck: "false",
      "aria-autocomplete": "list",
      "aria-expanded": "false",
      "aria-controls": this.list.id,
      input: () => this.#search(),
      keydown: (event) => this.#press(event),
      focus: () => this.input.select(),
      // `blur` also fires when the window loses the focus. Ignore that case.
      blur: () => this.#hasFocus() || this.#accept(),
    });
    const heading = h("div", { class: "picker-heading" }, h("label", { for: id }, label), this.place);
    this.element = h("div", { class: "picker" }, heading, this.input, this.list);
  }

  /** Show a memory as chosen, without overwriting text that the user is typing. */
  show(memory) {
    this.#chosen = memory;
    const title = memory?.title ?? "";
    if (!this.#offered && this.input.value !== title) this.input.value = title;
    put(this.place, memory && placeOf(memory));
  }

  /** Accept any text being typed, then return the chosen memory. */
  async choice() {
    await this.#accept();
    return this.#chosen;
  }

  #hasFocus() {
    return document.activeElement === this.input;
  }

  #search() {
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    const text = this.input.value.trim();
    this.#options = [];
    if (!text) {
      this.#offered = Promise.resolve();
      this.#showList(false);
      return;
    }
    this.#offered = candidates(text, this.needsLinks, signal).then(
      (found) => signal.aborted || this.#offer(found, "Nothing has that name."),
      (error) => signal.aborted || this.#offer([], error.message),
    );
  }

  #offer(memories, otherwise) {
    this.#options = memories;
    const rows = memories.map((memory, index) => option(memory, `${this.list.id}-${index}`, () => this.#pick(memory)));
    this.list.replaceChildren(...(rows.length ? rows : [h("li", { class: "none", role: "status" }, otherwise)]));
    this.#showList(this.#hasFocus());
    if (rows.length) this.#activate(0);
  }

  #showList(isShown) {
    this.list.hidden = !isShown;
    this.input.ariaExpanded = String(isShown);
    if (!isShown) this.input.removeAttribute("aria-activedescendant");
  }

  #activate(index) {
    this.#active = (index + this.#options.length) % this.#options.length;
    const rows = [...this.list.children];
    rows.forEach((row, at) => (row.ariaSelected = String(at === this.#active)));
    this.input.setAttribute("aria-activedescendant", rows[this.#active].id);
    rows[this.#active].scrollIntoView({ block: "nearest" });
  }

  #press(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") this.#close();
    if (event.key === "Enter" && this.#offered) {
      // In a form, this Enter picks the option, and only the next one submits.
      event.preventDefault();
      this.#accept({ isConfirmed: true });
    }
    if (step) {
      event.preventDefault();
      if (this.#options.length) this.#activate(this.#active + step);
      else if (!this.#offered) this.#search();
    }
  }

  /** Pick the option for the typed text. An unknown name is passed on unchanged, and the view reports it. */
  async #accept({ isConfirmed = false } = {}) {
    const offered = this.#offered;
    if (!offered) return;
    await offered;
    const isStillWanted = offered === this.#offered && this.input.isConnected;
    if (!isStillWanted) return;
    const text = this.input.value.trim();
    const named = this.#options.filter(({ id, title }) => id === text || title.toLowerCase() === text.toLowerCase());
    const onlyNamed = named.length === 1 ? named[0] : null;
    const taken = this.neverGuesses && !isConfirmed ? onlyNamed : this.#options[this.#active];
    this.#pick(taken ?? (text ? { id: text, title: text } : null));
  }

  #pick(memory) {
    this.#chosen = memory;
    this.#close();
    this.onPick(memory?.id ?? "", this.#hasFocus());
  }

  #close() {
    this.#asking.abort();
    this.#offered = null;
    this.#options = [];
    this.#showList(false);
    this.show(this.#chosen);
  }
}

/**
 * Search for options. The server ranks an exact title first but also matches content, so move partial
 * title matches up.
 */
async function candidates(text, needsLinks, signal) {
  await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  const page = await ask("search", { q: text, limit: FETCHED }, signal);
  const sought = text.toLowerCase();
  const fit = ({ id, title, links }) => {
    const name = title.toLowerCase();
    const isOfUse = !needsLinks || links > 0;
    const byName = name.includes(sought) ? 1 + 4 * isOfUse + name.startsWith(sought) + (name === sought) : isOfUse / 2;
    // An exact id ranks first, except for an unlinked node whose id is just its title, as in an imported list.
    return byName + 8 * (id === text && (isOfUse || id !== title));
  };
  const cards = await glance(page.results.map((hit) => hit.id), signal);
  const found = page.results.filter((hit) => cards.has(hit.id)).map((hit) => ({ ...cards.get(hit.id), snippet: hit.snippet }));
  return found.sort((a, b) => fit(b) - fit(a)).slice(0, OFFERED);
}

function option(memory, id, click) {
  const place = placeOf(memory) || (memory.snippet !== memory.title && memory.snippet);
  return h(
    "li",
    { id, role: "option", click },
    h("bdi", { class: "name" }, memory.title),
    typeBadge(memory.type),
    h("span", { class: "place" }, [memory.links === 0 && "No links", place].filter(Boolean).join(" · ")),
    h("code", {}, memory.id.slice(0, 8)),
  );
}
