// Labelled form controls, each bound to one parameter of the address.

import { addressOf, change, current, parsed } from "../address.js";
import { isDay } from "../days.js";
import { h } from "../dom.js";
import { put } from "../put.js";
import { store } from "../store.js";

/** A field is `{element, show(params)}`. Changing it goes back to the first page. */
function field(label, name, control, fallback = "") {
  // The current value in the address. While it is unchanged, text that the user is typing is not overwritten.
  let inForce = null;
  const view = current().name;

  function keep() {
    // An edited input fires `change` when its view is removed. Ignore that event.
    if (current().name !== view) return;
    // Treat an incomplete date as empty.
    inForce = control.validity.valid ? control.value.trim() : fallback;
    const value = inForce === fallback ? "" : inForce;
    if (value !== (current().params.get(name) ?? "")) change({ [name]: value, page: "" });
  }

  function display(value) {
    if (value && !offers(control, value)) makeRoomFor(control, value);
    control.value = value;
  }

  Object.assign(control.dataset, { key: `field ${name}`, field: name });
  control.addEventListener("change", keep);
  control.addEventListener("blur", () => control.validity.valid || display(inForce));
  return {
    element: h("label", { class: "field" }, h("span", {}, label), control),
    show(params) {
      const value = params.get(name) ?? fallback;
      if (value !== inForce || control !== document.activeElement) display(value);
      inForce = value;
      control.classList.toggle("set", value !== fallback);
    },
  };
}

/**
 * Clicking a link confirms a filter that was only typed, but the link was made without it, for the address `shown`.
 * Return the link's address with such filters, or null if there are none.
 */
export function withTypedFilters(href, shown) {
  const [now, link] = [current(), parsed(href)];
  const isTyped = (name) => now.params.get(name) !== shown.get(name) && link.params.get(name) === shown.get(name);
  const typed = [...document.querySelectorAll("[data-field]")].map(({ dataset }) => dataset.field).filter(isTyped);
  if (link.name !== now.name || !typed.length) return null;
  return addressOf(link.name, { ...Object.fromEntries(typed.map((name) => [name, now.params.get(name)])), page: "" }, link.params);
}

/** Whether the control can show this value. A hand-edited URL may have one that it can't, such as a time for a date. */
function offers(control, value) {
  if (control.options) return [...control.options].some((option) => option.value === value);
  return control.type !== "date" || isDay(value);
}

function makeRoomFor(control, value) {
  if (control.options) control.append(h("option", { value }, value));
  else control.type = "text";
}

const optionsOf = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));

/** `options` are pairs of value and text. */
export function choiceField(label, name, options, fallback = "") {
  return field(label, name, h("select", { "aria-label": label }, optionsOf(options)), fallback);
}

/** The project selector. It is hidden if the store has no projects, or while `applies(params)` is false. */
export function projectField(applies = () => true) {
  const select = h("select", { "aria-label": "Project" });
  const { element, show } = field("Project", "project", select);
  return {
    element,
    show(params) {
      const projects = store.projects.map((name) => [name, name]);
      if (select !== document.activeElement) put(select, optionsOf([["", "Any project"], ...projects, ["global", "Global only"]]));
      element.hidden = !applies(params) || (!projects.length && !params.get("project"));
      show(params);
    },
  };
}

export const textField = (label, name, placeholder) =>
  field(label, name, h("input", { type: "text", placeholder, autocomplete: "off", spellcheck: "false" }));

export const dateField = (label, name) =>
  field(label, name, h("input", { type: "date", min: "1000-01-01", max: "9999-12-31" }));

/** Combine several fields into one row, which has the same interface as a field. */
export function fieldRow(...fields) {
  return {
    element: h("div", { class: "fields" }, fields.map((one) => one.element)),
    show: (params) => fields.forEach((one) => one.show(params)),
  };
}
