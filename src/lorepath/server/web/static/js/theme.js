// Light or dark. The page follows the system until the user chooses the other one.

import { icon } from "./icons.js";
import { keep, recalled } from "./storage.js";

const KEY = "lorepath-theme";
const root = document.documentElement;

export function offerTheme(button) {
  root.dataset.theme = recalled("localStorage", KEY) ?? "";
  button.append(icon("theme"));
  button.addEventListener("click", toggle);
}

function toggle() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  keep("localStorage", KEY, root.dataset.theme);
}
