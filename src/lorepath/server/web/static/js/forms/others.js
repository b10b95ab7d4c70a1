// The forms that link a memory, merge another into it, and erase text from it.

import { glanceAtNames } from "../api.js";
import { Picker } from "../controls/picker.js";
import { h } from "../dom.js";
import { drawRing } from "../drawing/loop.js";
import { store } from "../store.js";
import { write } from "../writing.js";
import { choices, form, labelled, textBox } from "./form.js";
import { withLineEnds } from "./line-ends.js";

export function linkForm(memory, close) {
  const type = choices([...store.link_types, ...store.imported_types].sort());
  const direction = choices(["From this to the other", "From the other to this"]);
  const other = new Picker("Other memory", { neverGuesses: true });
  const context = textBox("Why or when it holds");
  type.value = "RELATED_TO";

  async function submit() {
    const ends = [memory.id, await picked(other)];
    const [source, target] = direction.selectedIndex ? ends.reverse() : ends;
    try {
      return await write("link", { source, target, type: type.value, context: context.value || null });
    } catch (error) {
      if (!error.cycle?.length) throw error;
      return refusedCycle(type.value, await glanceAtNames(error.cycle));
    }
  }

  const kind = h("div", { class: "fields" }, labelled("Relationship", type), labelled("Direction", direction));
  return form({ heading: "A new link", verb: "Add the link", submit, close }, other.element, kind, labelled("Context", context));
}

function refusedCycle(type, memories) {
  const nodes = memories.map(({ id, title }) => ({ id, name: title }));
  const names = [...nodes, nodes[0]].map((node) => node.name).join(" → ");
  return [
    h("p", { class: "note bad" }, `That link would close a cycle, so it was not made: ${names}. End one of the others first.`),
    h("figure", { class: "stage ring" }, h("div", { class: "canvas" }, drawRing({ type, nodes }))),
  ];
}

export function mergeForm(memory, close) {
  const other = new Picker("Other memory", { neverGuesses: true });
  const lead = h("p", {}, "This memory stays, and gains the other's links, tags and any text that differs.");
  const submit = async () => write("merge", { into: memory.id, ids: [await picked(other)] });
  return form({ heading: "Merge another into this", verb: "Merge them", submit, close }, lead, other.element);
}

async function picked(picker) {
  const memory = await picker.choice();
  if (!memory) throw new Error("Choose the other memory.");
  return memory.id;
}

export function redactForm({ id, content }, close) {
  const text = h("textarea", { rows: 2, spellcheck: "false", placeholder: "Leave empty to erase every secret that Lorepath recognizes" });
  const warning = "The text is erased from this memory, its revisions, its links and its merged copies. That can't be undone.";
  const submit = () => write("redact", { id, text: withLineEnds(text.value, content) || null });
  return form({ heading: "Erase text for good?", verb: "Erase for good", warning, submit, close }, labelled("Text to erase", text));
}
