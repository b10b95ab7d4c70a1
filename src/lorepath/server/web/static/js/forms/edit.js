// The form that edits a memory. It sends only the fields that the user has changed.

import { ask } from "../api.js";
import { sideBySide } from "../controls/sides.js";
import { combined } from "../diff.js";
import { button, h } from "../dom.js";
import { Draft } from "../drafts.js";
import { typeName } from "../format.js";
import { store } from "../store.js";
import { write } from "../writing.js";
import { choices, form, labelled, textBox } from "./form.js";
import { withLineEnds } from "./line-ends.js";

export function editForm(memory, close) {
  const fields = fieldsOf(memory);
  const saved = new Draft(memory);
  const draft = saved.found;
  // The stored version that the user's edits are based on. A draft keeps its own, so that a later edit is noticed.
  let base = { ...memory, ...draft?.base };
  for (const field of fields) {
    field.loaded = shownValue(field, base);
    field.control.value = draft?.typed[field.name] ?? field.loaded;
  }
  const changedFields = () => fields.filter((field) => field.control.value !== field.loaded);
  const remark = h("p", { class: "draft", hidden: !draft }, "This is your unsaved draft. Cancel discards it.");

  function noteInput() {
    const valuesOf = (valueOf) => Object.fromEntries(changedFields().map((field) => [field.name, valueOf(field)]));
    const isKept = saved.keep(base, valuesOf(({ control }) => control.value), { ...valuesOf(({ name }) => base[name]), updated_at: base.updated_at });
    if (!isKept) Object.assign(remark, { hidden: false, textContent: "This draft won't outlast a reload: it has a secret, or the browser can't keep it." });
  }

  function finish(isSaved) {
    saved.drop();
    close(isSaved);
  }

  async function submit() {
    const changed = changedFields();
    if (!changed.length) return null;
    const values = Object.fromEntries(changed.map(({ name, control, read }) => [name, read(control.value, base[name])]));
    try {
      return await write("update", { ...values, id: base.id, expected: base.updated_at });
    } catch (error) {
      if (error.status !== 409 && error.status !== 404) throw error;
    }
    const latest = await ask("editing", { id: base.id });
    if (latest.id !== base.id) throw new Error(`It has been merged into “${latest.title}”, so nothing is saved. Unmerge it, and save again.`);
    if (latest.seal !== base.seal) throw new Error("Text has been erased from it for good, so nothing is saved. Cancel, and edit it again.");
    if (latest.deleted_at) throw new Error("It has been deleted, so nothing is saved. Restore it, and save again.");
    const earlier = base;
    base = latest;
    const clashes = fields.filter((field) => takeIn(field, base));
    return clashes.length ? bothEdits(clashes, base, earlier) : submit();
  }

  const [title, content, summary, ...small] = fields.map(({ label, control }) => labelled(label, control));
  const element = form({ heading: "Editing", verb: "Save", submit, close: finish }, title, content, summary, h("div", { class: "fields" }, small), remark);
  element.classList.toggle("typed", Boolean(draft));
  element.addEventListener("input", noteInput);
  return element;
}

/** Return the form's fields. `show(value)` formats a stored value as text, and `read(text, stored)` parses it back. */
function fieldsOf({ type }) {
  const field = (label, control, more = {}) => ({ label, name: label.toLowerCase(), control, show: (value) => String(value ?? ""), read: (text) => text, ...more });
  const list = { show: (items) => items.join(", "), read: listed };
  return [
    field("Title", textBox()),
    field("Content", h("textarea", { rows: 16, dir: "auto" }), { read: withLineEnds }),
    field("Summary", h("textarea", { rows: 2, dir: "auto" }), { read: withLineEnds }),
    field("Type", choices([...store.writable_types, type], typeName)),
    field("Status", choices(["", "open", "done"], (status) => status || "none")),
    field("Importance", h("input", { type: "number", min: 0, max: 1, step: "any", required: true }), { read: Number }),
    field("Project", textBox("global"), { read: (name) => name.trim() || "global" }),
    field("Tags", textBox("Separated by commas"), list),
    field("Files", textBox("Separated by commas"), list),
  ];
}

/** Return a stored value as its control would report it, since inputs normalize line endings. */
function shownValue({ name, control, show }, memory) {
  const copy = control.cloneNode(true);
  copy.value = show(memory[name]);
  return copy.value;
}

/** Split a text at commas. A stored item that itself contains a comma is kept whole. */
function listed(text, stored) {
  const whole = stored.filter((item) => item.includes(",") && text.includes(item));
  const rest = whole.reduce((left, item) => left.replace(item, ""), text);
  return [...whole, ...rest.split(",").map((item) => item.trim()).filter(Boolean)];
}

/** Update a field with someone else's edit. On a conflict, keep the user's text and return true. */
function takeIn(field, latest) {
  const [mine, before, theirs] = [field.control.value, field.loaded, shownValue(field, latest)];
  Object.assign(field, { loaded: theirs, before });
  if (mine === before) field.control.value = theirs;
  return mine !== before && theirs !== before && theirs !== mine;
}

/** Join two edits of a list. It has what either added, and lacks what either removed. */
function combinedItems(before, theirs, mine) {
  const isKept = (item) => !before.includes(item) || (theirs.includes(item) && mine.includes(item));
  return [...new Set([...theirs, ...mine])].filter(isKept);
}

function bothEdits(clashes, latest, earlier) {
  const { author } = latest;
  const clash = ({ label, name, control, before, loaded: theirs }) => {
    const choice = (text, change) =>
      button(text, () => {
        control.value = change(control.value);
        control.dispatchEvent(new Event("input", { bubbles: true }));
        control.focus();
      });
    const lines = (mine) => combined(before, theirs, mine);
    const items = (mine) => combinedItems(earlier[name], latest[name], listed(mine, [...new Set([...earlier[name], ...latest[name]])])).join(", ");
    const both = { Content: lines, Summary: lines, Tags: items, Files: items }[label];
    return h(
      "section",
      { class: "clash" },
      h("h3", {}, label),
      sideBySide(["Theirs", "Yours"], [theirs, control.value]),
      h("p", { class: "actions" }, both && choice("Keep both", both), choice("Take theirs", () => theirs)),
    );
  };
  const lead = `${author ?? "Someone"} changed the same field while you were editing, so nothing is saved yet. Your version is still in the form. If you save it, theirs is kept as a revision.`;
  return [h("p", { class: "note bad" }, lead), ...clashes.map(clash)];
}
