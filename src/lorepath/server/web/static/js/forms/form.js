// Shared by the forms: their layout, their fields, and their error display.

import { button, h } from "../dom.js";
import { withCommands } from "../states.js";
import { dismiss } from "../writing.js";

/**
 * Build a form. `submit` performs the write. If it returns content, the form shows that and stays open; otherwise
 * `close(true)` is called. A `warning` marks the write as irreversible. After any input, the form has the class `typed`.
 */
export function form({ heading, verb, warning, submit, close }, ...fields) {
  const trouble = h("div", { class: "trouble", role: "alert", tabindex: -1 });
  const send = h("button", { class: warning ? "button danger" : "button primary" }, verb);

  async function onSubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    dismiss();
    setBusy(true);
    const shown = await submit().catch((error) => h("p", { class: "note bad" }, withCommands(error.message)));
    setBusy(false);
    trouble.replaceChildren(...[shown ?? []].flat());
    // Move the focus out of the inputs, so that a second Enter can't resubmit before the message is read.
    if (shown) trouble.focus();
    else close(true);
  }

  /** Make the inputs read-only during a write, since anything typed would be lost when the form closes. */
  function setBusy(isBusy) {
    element.ariaBusy = isBusy ? "true" : null;
    for (const box of element.querySelectorAll("input, textarea")) box.readOnly = isBusy;
  }

  function onKey({ key, ctrlKey, metaKey, target }) {
    if (key === "Enter" && (ctrlKey || metaKey) && target !== trouble) element.requestSubmit();
    if (key === "Escape" && !element.matches(".typed")) close(false);
  }

  const element = h(
    "form",
    { class: "form", "aria-label": heading, submit: onSubmit, keydown: onKey, input: () => element.classList.add("typed") },
    h("h2", {}, heading),
    warning && h("p", {}, warning),
    fields,
    trouble,
    h("p", { class: "actions" }, send, button("Cancel", () => close(false))),
  );
  return element;
}

/** A control under its label. */
export function labelled(label, control) {
  control.id = `form-${label.toLowerCase().replaceAll(" ", "-")}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control);
}

export const textBox = (placeholder = null) => h("input", { type: "text", autocomplete: "off", dir: "auto", placeholder });
export const choices = (values, nameOf = (value) => value) => h("select", {}, [...new Set(values)].map((value) => h("option", { value }, nameOf(value))));
