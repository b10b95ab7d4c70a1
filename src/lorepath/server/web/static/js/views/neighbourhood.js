// A memory's neighbourhood as an expandable tree. In the address, `open` lists the expanded nodes, and `more` says how
// many neighbours to show for each node.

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
const LARGEST_PAGE = 1000;

export class Neighbourhood {
  #stage = new Stage("Neighbourhood");
  #branches = new Map();
  element = h("div", { class: "neighbourhood" });

  show(centre, isNarrow, params, signal) {
    return load(this.element, signal, async () => {
      this.#branches = await grow(centre, new Set(params.getAll("open")), wantedCounts(params), signal);
      const root = this.#branches.get(centre.id);
      const actions = { toggle: (id) => this.#toggle(id), more: (id) => this.#more(id) };
      const caption = root.total ? `${counted(root.total, "neighbour")}. Click one to open it further.` : "Nothing links here yet.";
      this.#stage.show(drawTree(root, actions, isNarrow), caption, centre.title);
      return this.#stage.element;
    });
  }

  #more(id) {
    const counts = wantedCounts(current().params);
    counts.set(id, (counts.get(id) ?? FIRST) + MORE);
    this.#stage.holdStill(`more ${id}`, () => this.#branches.get(id)?.children.at(-1)?.key);
    change({ more: [...counts].map(([other, count]) => `${count} ${other}`) }, { replace: true });
  }

  #toggle(id) {
    const open = new Set(current().params.getAll("open"));
    if (!open.delete(id)) open.add(id);
    this.#stage.keepInView(id);
    change({ open: [...open] }, { replace: true });
  }
}

/** Return the number of neighbours to show, by memory id, from the `more` parameters. */
function wantedCounts(params) {
  const matches = params.getAll("more").map((value) => value.match(/^(\d+) (.+)$/s));
  return new Map(matches.filter(Boolean).map(([, count, id]) => [id, Math.max(FIRST, Number(count))]));
}

/**
 * Load the expanded branches, by id. A memory expands only at its occurrence nearest the centre;
 * others are a `repeat`.
 */
async function grow(centre, open, counts, signal) {
  const branches = new Map([[centre.id, { memory: centre, key: centre.id, children: [] }]]);
  const placed = new Set([centre.id]);
  // Iterating a Map also visits entries added during the loop, so this is breadth-first.
  for (const [id, branch] of branches) {
    const { near, total } = await neighbours(branch.memory, counts.get(id) ?? FIRST, [...open].filter((other) => !placed.has(other)), signal);
    for (const memory of near) {
      if (memory.id === branch.parentId) continue;
      const repeat = placed.has(memory.id);
      const key = repeat ? `${id} ${memory.id}` : memory.id;
      const child = { memory, key, repeat, hops: memory.relations.map(hopOf), parentId: id, children: [] };
      branch.children.push(child);
      placed.add(memory.id);
      if (!repeat && open.has(memory.id)) branches.set(memory.id, child);
    }
    const shown = branch.children.length + (branch.parentId === undefined ? 0 : 1);
    Object.assign(branch, { open: true, total, hidden: total - shown });
  }
  return branches;
}

/** Fetch the first `count` neighbours, plus those in `open`, so that a new link can't push an expanded node out.
 * A neighbour that is deleted or unlinked between two requests is skipped. */
async function neighbours({ id, type }, count, open, signal) {
  const hits = [];
  let page = { has_more: true };
  try {
    while (page.has_more && hits.length < count) {
      page = await ask("related", { id, limit: Math.min(LARGEST_PAGE, count - hits.length), cursor: page.next_cursor }, signal);
      hits.push(...page.results);
    }
    // Always include a Tana node's parent, for context, even if many children are listed before it.
    if (page.has_more && type === "tana_node") hits.unshift(...(await ask("related", { id, via: "parent", limit: 1 }, signal)).results);
  } catch (error) {
    if (error.status !== 404) throw error;
    return { near: [], total: 0 };
  }
  const cards = await glance([...hits.map((hit) => hit.id), ...open], signal, id);
  return { near: [...cards.values()].filter((card) => card.relations.length), total: page.total_count };
}
