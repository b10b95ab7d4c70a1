// The neighbourhood of a memory as a tree that opens further. The address lists what is `open`.

import { change, current } from "../address.js";
import { ask, glance } from "../api.js";
import { h } from "../dom.js";
import { Stage } from "../drawing/stage.js";
import { drawTree } from "../drawing/tree.js";
import { counted } from "../format.js";
import { load } from "../states.js";
import { hopOf } from "../store.js";

const FIRST = 10;
const MORE = 20;

export class Neighbourhood {
  // By id: `{near, read, total}`, the neighbours fetched, how far the list is read, and its length.
  #lists = new Map();
  #stage = new Stage("Neighbourhood");

  constructor(centre) {
    this.centre = centre;
    this.element = h("div", { class: "neighbourhood" });
  }

  show(params, signal) {
    this.signal = signal;
    this.open = new Set([this.centre.id, ...params.getAll("open")]);
    return this.#draw();
  }

  /** `first` is done before drawing. */
  #draw(first) {
    const { signal } = this;
    return load(this.element, signal, async () => {
      await first?.();
      const tree = await this.#grow(signal);
      const actions = { toggle: (id) => this.#toggle(id), more: (memory) => this.#more(memory) };
      const total = this.#lists.get(this.centre.id).total;
      const caption = total ? `${counted(total, "neighbour")}. Click one to open it further.` : "Nothing links here yet.";
      this.#stage.show(drawTree(tree, actions), caption, this.centre.title);
      return this.#stage.element;
    });
  }

  /** Breadth first, so that a memory opens where it is nearest. Elsewhere it stands as a `repeat`. */
  async #grow(signal) {
    const root = { memory: this.centre, key: this.centre.id, children: [] };
    const placed = new Set([this.centre.id]);
    const queue = [root];
    for (const branch of queue) {
      const { id } = branch.memory;
      if (!this.#lists.has(id)) await this.#fetch(branch.memory, FIRST, signal);
      const { near, total } = this.#lists.get(id);
      for (const memory of near.values()) {
        if (memory.id === branch.parentId) continue;
        const repeat = placed.has(memory.id);
        const key = repeat ? `${id} ${memory.id}` : memory.id;
        const child = { memory, key, repeat, hop: hopOf(memory.relation), parentId: id, children: [] };
        branch.children.push(child);
        placed.add(memory.id);
        if (!repeat && this.open.has(memory.id)) queue.push(child);
      }
      Object.assign(branch, { open: true, hidden: total - branch.children.length - (branch === root ? 0 : 1) });
    }
    return root;
  }

  async #fetch({ id, trail }, limit, signal) {
    const before = this.#lists.get(id) ?? { near: [], read: 0 };
    const page = await ask("related", { id, limit, offset: before.read }, signal);
    // A Tana node's parent places it, so it is shown however many children come before it.
    const wantsParent = page.has_more && !before.read && trail?.length > 0;
    const parents = wantsParent ? (await ask("related", { id, via: "parent", limit: 1 }, signal)).results : [];
    const hits = [...parents, ...page.results];
    const counts = await glance(hits.map((hit) => hit.id), signal);
    const near = new Map([...before.near, ...hits.map((hit) => [hit.id, { ...hit, ...counts.get(hit.id) }])]);
    this.#lists.set(id, { near, read: before.read + page.results.length, total: page.total_count });
  }

  #more(memory) {
    this.#stage.keepInView(memory.id);
    this.#draw(() => this.#fetch(memory, MORE, this.signal));
  }

  #toggle(id) {
    const open = new Set(current().params.getAll("open"));
    if (!open.delete(id)) open.add(id);
    this.#stage.keepInView(id);
    change({ open: [...open] }, { replace: true });
  }
}
