// Two versions of a field side by side, and the choice between the sides of a sync conflict.

import { compared } from "../diff.js";
import { button, h } from "../dom.js";
import { store } from "../store.js";
import { once } from "../writing.js";

/** Show two texts under their names, each with the words highlighted that the other lacks. */
export const sideBySide = (names, texts) => compared(...texts).map((words, side) => h("div", {}, h("h4", { dir: "auto" }, names[side]), h("pre", { dir: "auto" }, words)));

/** Show both sides of each conflict of a memory. `act(event, action, values)` makes the write that settles them. */
export function conflictChoices(choices, { id, expected }, act) {
  return choices.map(({ version, authors, fields, can_choose: canChoose }) => {
    const names = ["Current", "Other"].map((name, side) => (authors[side] ? `${name}, by ${authors[side]}` : name));
    const use = (text, action, values) => button(text, once((event) => act(event, action, { id, expected, ...values })), { class: "button small", "data-key": `${action} ${version}` });
    return h(
      "section",
      { class: "clash" },
      Object.entries(fields).map(([name, texts]) => [h("h3", { dir: "auto" }, name[0].toUpperCase() + name.slice(1)), sideBySide(names, texts)]),
      store.may_write && h("p", { class: "actions" }, use("Use the current version", "confirm"), canChoose && use("Use the other version", "choose", { version })),
    );
  });
}
