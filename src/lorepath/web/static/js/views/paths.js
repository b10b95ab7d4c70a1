// The paths between two memories, and the controls that shape the search.

import { change, current } from "../address.js";
import { ask, glance } from "../api.js";
import { choiceField, dateField, fieldRow, textField } from "../controls/fields.js";
import { Picker } from "../controls/picker.js";
import { viaField } from "../controls/via.js";
import { button, h, put, setTitle } from "../dom.js";
import { Stage } from "../drawing/stage.js";
import { counted } from "../format.js";
import { icon, iconButton } from "../icons.js";
import { load, state } from "../states.js";
import { store } from "../store.js";
import { noPath, pathsFound } from "./path-answer.js";

export function pathsView() {
  const from = new Picker("From", ({ id }) => pick("from", id, to));
  const to = new Picker("To", ({ id }) => pick("to", id, from));
  const options = optionFields();
  const avoided = h("div", { class: "avoided" });
  const answer = h("div", { class: "answer" });
  const stage = new Stage("Paths");

  async function build(params, signal) {
    const [ends, avoid] = [[params.get("from"), params.get("to")], params.getAll("avoid")];
    const named = await glance([...ends, ...avoid], signal);
    // An address may give a title in place of an id.
    const memory = (id) => id && (named.get(id) ?? { id, title: id });
    from.show(memory(ends[0]));
    to.show(memory(ends[1]));
    put(avoided, avoid.length > 0 && avoidedChips(avoid.filter(Boolean).map(memory)));
    setTitle(ends.every(Boolean) ? ends.map((id) => memory(id).title).join(" to ") : "Paths");
    if (!ends.every(Boolean)) return invitation();

    const result = await ask("path", {}, signal, params);
    if (!result.pathExists) return noPath(result, params);
    const memories = await glance(result.paths.flatMap((path) => path.hops.map((hop) => hop.node.id)), signal);
    return pathsFound(result, memories, stage);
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
      load(answer, signal, () => build(params, signal), "Looking for paths…");
    },
  };
}

/** An end can't also be avoided. */
function pick(end, id, other) {
  const { params } = current();
  change({ [end]: id, avoid: params.getAll("avoid").filter((avoided) => avoided !== id) });
  if (!other.input.value) other.input.focus();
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
    viaField(),
    textField("Through tag", "through", "Any tag"),
    choiceField("Direction", "direction", [["both", "Either way"], ["out", "Along links"], ["in", "Against links"]], "both"),
    dateField("As of", "date"),
    choiceField("Show up to", "limit", limits, "5"),
  );
}

function avoidedChips(memories) {
  const chip = ({ id, title }) => {
    const allow = () => change({ avoid: memories.map((other) => other.id).filter((other) => other !== id) });
    return button([h("bdi", {}, title), icon("close")], allow, { class: "chip", "aria-label": `Stop avoiding ${title}` });
  };
  return [h("span", {}, "Avoiding"), memories.map(chip)];
}

const invitation = () =>
  state("path", "How are two things connected?", "Pick a memory at each end, and the ways between them are drawn here.");
