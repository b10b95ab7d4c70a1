// The cycles in the store, each drawn as a loop.

import { ask } from "../api.js";
import { choiceField, fieldRow } from "../controls/fields.js";
import { pager, pageWanted } from "../controls/pager.js";
import { h, setTitle } from "../dom.js";
import { drawLoop } from "../drawing/loop.js";
import { saveButton } from "../drawing/save.js";
import { counted, number } from "../format.js";
import { load, state } from "../states.js";
import { isTwoWay, store } from "../store.js";

const PAGE_SIZE = 12;
const WAITING = "Reading every link. On a large store this takes some seconds…";

export function cyclesView() {
  const types = [...Object.values(store.categories).flat(), ...store.imported_types].filter((type) => !isTwoWay(type));
  const options = [...types.sort().map((type) => [type, type]), ...store.tana_links.map((kind) => [kind, `Tana ${kind}`])];
  const fields = fieldRow(
    choiceField("Type", "type", [["", "Any relationship"], ...options]),
    choiceField("Show", "all", [["", "One for each group"], ["1", "Every cycle"]]),
  );
  const results = h("div", {});
  const lead = h("p", {}, "Links of one type that lead back to where they began. Ending any link of a loop opens it.");
  return {
    element: h("section", { class: "cycles" }, h("header", {}, h("div", {}, h("h1", {}, "Cycles"), lead), fields.element), results),
    show(params, signal) {
      setTitle("Cycles");
      fields.show(params);
      const wanted = pageWanted(params, PAGE_SIZE);
      load(results, signal, async () => answer(await ask("cycles", wanted, signal, params), params.get("type")), WAITING);
    },
  };
}

function answer(page, type) {
  if (!page.total_count) {
    const tana = " Tana's references and fields are read only when you choose them as the type.";
    return state("tree", "No cycles", `No chain of ${type || "one type of"} links leads back to its start.${type ? "" : tana}`);
  }
  return [
    h("p", { class: "count", role: "status" }, counted(page.total_count, "cycle")),
    page.note && h("p", { class: "note" }, page.note),
    h("div", { class: "loops" }, page.results.map(figure)),
    pager(page),
  ];
}

function figure(cycle) {
  const picture = drawLoop(cycle);
  const size = h("strong", {}, counted(cycle.nodes.length, "memory", "memories"));
  const group = cycle.group_size > cycle.nodes.length && ` · in a group of ${number(cycle.group_size)} that all reach each other`;
  const save = saveButton(() => [picture, `${cycle.type} cycle`]);
  return h("figure", { class: "stage" }, h("figcaption", {}, h("p", {}, size, group), save), h("div", { class: "canvas" }, picture));
}
