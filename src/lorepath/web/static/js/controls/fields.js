// Labelled fields, each standing for one parameter of the address.

import { change } from "../address.js";
import { h } from "../dom.js";

/** A field is `{element, show(params)}`. Changing it goes back to the first page. */
function field(label, name, control, fallback = "") {
  const store = () => change({ [name]: control.value === fallback ? "" : control.value.trim(), page: "" });
  // A date reports a change at each digit of its year, while it is still out of range.
  control.addEventListener("change", () => control.validity.valid && store());
  return {
    element: h("label", { class: "field" }, h("span", {}, label), control),
    show(params) {
      const value = params.get(name) ?? fallback;
      if (control.value !== value) control.value = value;
      if (control.value !== value) holdAnyway(control, value);
      control.classList.toggle("set", value !== fallback);
    },
  };
}

/** A typed address may hold a value that the control doesn't offer, such as a time in place of a day. */
function holdAnyway(control, value) {
  if (control.options) control.append(h("option", { value }, value));
  else control.type = "text";
  control.value = value;
}

/** `options` are pairs of value and text. */
export function choiceField(label, name, options, fallback = "") {
  const select = h("select", { "aria-label": label }, options.map(([value, text]) => h("option", { value }, text)));
  return field(label, name, select, fallback);
}

export const textField = (label, name, placeholder) =>
  field(label, name, h("input", { type: "text", placeholder, autocomplete: "off", spellcheck: "false" }));

export const dateField = (label, name) =>
  field(label, name, h("input", { type: "date", min: "1000-01-01", max: "9999-12-31" }));

/** Several fields as one. */
export function fieldRow(...fields) {
  return {
    element: h("div", { class: "fields" }, fields.map((one) => one.element)),
    show: (params) => fields.forEach((one) => one.show(params)),
  };
}
