// The field that chooses which kinds of hop a path may take.

import { change } from "../address.js";
import { button, h } from "../dom.js";
import { store } from "../store.js";

export function viaField() {
  const summary = h("summary", { "aria-describedby": "via-label" });
  const ticked = () => boxes.filter((box) => box.checked).map((box) => box.value);
  const menu = h(
    "div",
    { class: "menu", change: () => change({ via: ticked() }) },
    group(h("span", {}, "Notes, Tana"), store.tana_kinds),
    Object.entries(store.categories).map(([category, types]) => group(tick(category), types)),
    store.imported_types.length > 0 && group(h("span", {}, "Imported"), store.imported_types),
    group(h("span", {}, "Implied"), store.implied_kinds),
    h("footer", {}, "With none ticked, a path takes any stated hop but sibling, and implied ones if there is no other way.", button("Clear", () => change({ via: [] }))),
  );
  const boxes = [...menu.querySelectorAll("input")];
  const details = dismissable(h("details", { class: "via" }, summary, menu));
  return {
    element: h("div", { class: "field" }, h("span", { id: "via-label" }, "Via"), details),
    show(params) {
      const via = params.getAll("via");
      const chosen = new Set(via.map((name) => name.toLowerCase()));
      for (const box of boxes) box.checked = chosen.has(box.value.toLowerCase());
      summary.textContent = via.join(", ") || "Any link";
      summary.classList.toggle("set", via.length > 0);
    },
  };
}

const tick = (value) => h("label", { class: "tick" }, h("input", { type: "checkbox", value }), value);
const group = (heading, names) => h("div", { class: "group" }, heading, h("div", {}, names.map(tick)));

/** Close the menu on Escape or when it loses the focus, which also covers a click outside it. */
function dismissable(details) {
  details.lastChild.tabIndex = -1;
  details.addEventListener("focusout", (event) => {
    if (!details.contains(event.relatedTarget)) details.open = false;
  });
  details.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    details.firstChild.focus();
    details.open = false;
  });
  return details;
}
