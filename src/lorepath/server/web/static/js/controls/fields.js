// Labelled fields, each standing for one parameter of the address.

import { change, current } from "../address.js";
import { isDay } from "../days.js";
import { h } from "../dom.js";
import { put } from "../put.js";
import { store } from "../store.js";

/** A field is `{element, show(params)}`. Changing it goes back to the first page. */
function field(label, name, control, fallback = "") {
  // The value in the address. While that stays, what the reader is typing is left alone.
  let inForce = null;
  const view = current().name;

  function keep() {
    // A box that is taken off the page with its view reports what was typed in it as a change.
    if (current().name !== view) return;
    // A date that is partly erased, or whose year is only begun, is no date.
    inForce = control.validity.valid ? control.value.trim() : fallback;
    const value = inForce === fallback ? "" : inForce;
    if (value !== (current().params.get(name) ?? "")) change({ [name]: value, page: "" });
  }

  function display(value) {
    if (value && !offers(control, value)) makeRoomFor(control, value);
    control.value = value;
  }

  control.dataset.key = `field ${name}`;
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

/** A typed address may hold a value that the control doesn't offer, such as a time in place of a day. */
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

/** Its choices follow the store. With no project to choose, or while it does not `apply`, it is not shown. */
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

/** Several fields as one. */
export function fieldRow(...fields) {
  return {
    element: h("div", { class: "fields" }, fields.map((one) => one.element)),
    show: (params) => fields.forEach((one) => one.show(params)),
  };
}
