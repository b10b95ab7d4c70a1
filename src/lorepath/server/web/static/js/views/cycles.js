// The cycles in the store, each drawn as a loop.

import { ask } from "../api.js";
import { choiceField, fieldRow } from "../controls/fields.js";
import { emptiedList, pager, pageWanted, total } from "../controls/pager.js";
import { h, setTitle } from "../dom.js";
import { counted } from "../format.js";
import { load, state } from "../states.js";
import { isTwoWay, store } from "../store.js";
import { loopFigures } from "./loops.js";

const PAGE_SIZE = 12;
const WAITING = "Reading every link. On a large store this takes some seconds…";

export function cyclesView() {
  const types = [...Object.values(store.categories).flat(), ...store.imported_types].filter((type) => !isTwoWay(type));
  const options = [...types.sort().map((type) => [type, type]), ...store.mirror_links.map((kind) => [kind, `${kind}, in notes or Tana`])];
  const fields = fieldRow(
    choiceField("Type", "type", [["", "Any relationship"], ...options]),
    choiceField("Show", "all", [["", "One for each group"], ["1", "Every cycle"]]),
  );
  const results = h("div", {});
  const lead = h("p", {}, "Links that lead back to where they began. Removing any link of a cycle breaks it.");
  return {
    element: h("section", { class: "cycles sheet" }, h("header", {}, h("div", {}, h("h1", {}, "Cycles"), lead), fields.element), results),
    show(params, signal) {
      setTitle("Cycles");
      fields.show(params);
      const wanted = { ...pageWanted(params.getAll("page"), PAGE_SIZE), mixed: !params.get("type") && 1, whole: "", group: "" };
      return load(results, signal, async () => answer(await ask("cycles", wanted, signal, params), params), WAITING);
    },
  };
}

function answer(page, params) {
  const type = params.get("type");
  if (!page.total_count) {
    const mirrored = " The links of notes and of Tana are read only when you choose them as the type.";
    return emptiedList() || state("tree", "No cycles", `No chain of ${type || "one type of"} links leads back to its start.${type ? "" : mirrored}`);
  }
  return [
    total(counted(page.total_count, "cycle")),
    page.note && h("p", { class: "note" }, page.note),
    loopFigures(page.results, params),
    pager(page),
  ];
}
