// Line icons on a 16 by 16 grid.

import { h, s } from "./dom.js";

export const OUTLINES = {
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.3 10.3L14 14",
  theme: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2v12M8 5l3.2-2M8 8.2l5.2-3.2M8 11.4L14 7.7",
  swap: "M2.5 5h11l-2.5-2.5M13.5 11h-11L5 13.5",
  save: "M8 2.5v8M4.8 7.5L8 10.7l3.2-3.2M3 13.5h10",
  plus: "M3.5 8h9M8 3.5v9",
  minus: "M3.5 8h9",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  open: "M5 11l6-6M6 5h5v5",
};

export const icon = (name) =>
  s("svg", { class: "icon", viewBox: "0 0 16 16", "aria-hidden": "true" }, s("path", { d: OUTLINES[name] }));

export const iconButton = (name, label, click) =>
  h("button", { type: "button", class: "icon-button", "aria-label": label, title: label, click }, icon(name));
