// Light or dark. The page follows the system until the reader chooses the other one.

import { icon } from "./icons.js";

const KEY = "lorepath-theme";
const root = document.documentElement;

export function offerTheme(button) {
  root.dataset.theme = storage()?.getItem(KEY) ?? "";
  button.append(icon("theme"));
  button.addEventListener("click", toggle);
}

function toggle() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = next === system ? "" : next;
  storage()?.setItem(KEY, root.dataset.theme);
}

/** A browser that is set to keep no site data throws on the mere mention of it. */
function storage() {
  try {
    return localStorage;
  } catch {
    return null;
  }
}
