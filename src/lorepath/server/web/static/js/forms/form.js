// What the forms share: their frame, their fields, and how they show a refusal.

import { button, h } from "../dom.js";
import { withCommands } from "../states.js";

/**
 * `submit` writes. It may give something to show in the form, which then stays open; otherwise `close` is called.
 * With a `warning`, the write can't be undone.
 */
export function form({ heading, verb, warning, submit, close }, ...fields) {
  const trouble = h("div", { class: "trouble", role: "alert" });
  const send = h("button", { class: warning ? "button danger" : "button primary" }, verb);

  async function onSubmit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    const shown = await submit().catch((error) => h("p", { class: "note bad" }, withCommands(error.message)));
    element.ariaBusy = null;
    trouble.replaceChildren(...[shown ?? []].flat());
    if (shown) trouble.scrollIntoView({ block: "nearest" });
    else close();
  }

  const element = h(
    "form",
    { class: "form", "aria-label": heading, submit: onSubmit, keydown: (event) => isSendKey(event) && element.requestSubmit() },
    h("h2", {}, heading),
    warning && h("p", {}, warning),
    fields,
    trouble,
    h("p", { class: "actions" }, send, button("Cancel", close)),
  );
  return element;
}

const isSendKey = ({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey);

/** A control under its label. */
export function labelled(label, control) {
  control.id = `form-${label.toLowerCase().replaceAll(" ", "-")}`;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control);
}

export const textBox = (placeholder = null) => h("input", { type: "text", autocomplete: "off", dir: "auto", placeholder });
export const choices = (values, nameOf = (value) => value) => h("select", {}, [...new Set(values)].map((value) => h("option", { value }, nameOf(value))));
