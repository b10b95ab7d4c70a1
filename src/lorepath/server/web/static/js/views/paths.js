// The paths between two memories, and the controls that shape the search.

import { change, current } from "../address.js";
import { ask, glance, glanceAtNames } from "../api.js";
import { choiceField, dateField, fieldRow, textField } from "../controls/fields.js";
import { Picker } from "../controls/picker.js";
import { viaField } from "../controls/via.js";
import { endOf } from "../days.js";
import { button, h, setTitle } from "../dom.js";
import { Stage } from "../drawing/stage.js";
import { counted } from "../format.js";
import { icon, iconButton } from "../icons.js";
import { put } from "../put.js";
import { load, state } from "../states.js";
import { store } from "../store.js";
import { noPath, pathsFound } from "./path-answer.js";

export function pathsView() {
  const from = new Picker("From", { onPick: (id, isInBox) => pick("from", id, isInBox && to), needsLinks: true });
  const to = new Picker("To", { onPick: (id, isInBox) => pick("to", id, isInBox && from), needsLinks: true });
  const options = optionFields();
  const avoided = h("div", { class: "avoided" });
  const answer = h("div", { class: "answer" });
  const stage = new Stage("Paths");
  answer.addEventListener("click", dropSecondClick, { capture: true });

  async function build(params, signal) {
    const [source, target, ...toAvoid] = await glanceAtNames([params.get("from"), params.get("to"), ...params.getAll("avoid")], signal);
    const avoid = await Promise.all(toAvoid.filter(Boolean).map((memory) => markedIfGone(memory, signal)));
    from.show(source);
    to.show(target);
    put(avoided, avoid.length > 0 && avoidedChips(avoid));
    setTitle(source && target ? `${source.title} to ${target.title}` : "Paths");
    if (!source || !target) return invitation();

    const stillThere = avoid.filter((memory) => !memory.isGone).map((memory) => memory.id);
    const result = await ask("path", { avoid: stillThere, date: endOf(params.get("date")) }, signal, params);
    const paths = result.impliedPaths ?? result.paths;
    if (!paths.length) return noPath(result, await glanceAtNames([result.from.id, result.to.id], signal), params);
    const memories = await glance(paths.flatMap((path) => path.hops.map((hop) => hop.node.id)), signal);
    return pathsFound(result, memories, stage, params);
  }

  return {
    element: h(
      "section",
      { class: "paths" },
      h("h1", { class: "unseen" }, "Paths"),
      h("div", { class: "ends" }, from.element, iconButton("swap", "Swap the ends", swap), to.element),
      options.element,
      avoided,
      answer,
    ),
    firstFocus: (params) => (!params.get("from") ? from.input : !params.get("to") ? to.input : null),
    show(params, signal) {
      options.show(params);
      return load(answer, signal, () => build(params, signal), "Looking for paths…");
    },
  };
}

/** Ignore the second click of a double click, which would land on the new drawing that the first click loads. */
function dropSecondClick(event) {
  if (event.detail < 2 || event.target.closest(".tools")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Set `isGone` on an avoided memory that has been deleted. No path can use it, so it is left out of the request. */
async function markedIfGone(memory, signal) {
  if (!memory.isUnknown) return memory;
  const isGone = await ask("memory", { id: memory.id }, signal).then((found) => Boolean(found.deleted_at), (error) => error.status === 404);
  return { ...memory, isGone };
}

/** Set an endpoint and remove it from the avoid list. Then focus the `next` picker, if given and empty. */
function pick(end, id, next) {
  const { params } = current();
  change({ [end]: id, avoid: params.getAll("avoid").filter((avoided) => avoided !== id) });
  if (id && next && !next.input.value) next.input.focus();
}

function swap() {
  const { params } = current();
  change({ from: params.get("to"), to: params.get("from") });
}

function optionFields() {
  const depths = Array.from({ length: store.max_depth }, (_, index) => [index + 1, counted(index + 1, "hop")]);
  const limits = [1, 5, 10, 25, 50].map((limit) => [limit, counted(limit, "path")]);
  return fieldRow(
    choiceField("Depth", "depth", depths, "5"),
    choiceField("Prefer", "prefer", [["shortest", "Fewest hops"], ["specific", "Most specific"]], "shortest"),
    viaField(),
    textField("Through tag", "through", "Any tag"),
    choiceField("Direction", "direction", [["both", "Either way"], ["out", "Along links"], ["in", "Against links"]], "both"),
    dateField("As of", "date"),
    choiceField("Show up to", "limit", limits, "5"),
  );
}

function avoidedChips(memories) {
  const chip = ({ id, title, isGone }) => {
    const allow = () => change({ avoid: memories.map((other) => other.id).filter((other) => other !== id) });
    return button([h("bdi", {}, isGone ? `${title} (no longer there)` : title), icon("close")], allow, { class: "chip", "aria-label": `Stop avoiding ${title}` });
  };
  return [h("span", {}, "Avoiding"), memories.map(chip)];
}

const invitation = () =>
  state("path", "How are two things connected?", "Pick a memory at each end, and the ways between them are drawn here.");
