// DOM patching. Unchanged nodes are reused, which preserves the selection, the focus and the scroll position.
// List rows are matched by their `data-anchor` attribute.

import { findByKey, keyOf, listen } from "./dom.js";

// Other code keeps references to these elements, so they are replaced whole and never patched.
const HELD = "svg, figure, form";
export const FOCUSABLE = "a[href], button";
const TEXTS_WATCHED = 40;
const CHARACTERS_COMPARED = 60;
let isSteadying = false;

/** Patch the element to have these children. Falsy children are skipped. */
export function put(element, ...children) {
  const nodes = children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));
  if (nodes.length === element.childNodes.length && nodes.every((node, index) => isSame(element.childNodes[index], node))) return element;
  const restoreFocus = holdFocus(element);
  steadily(() => patchChildren(element, nodes));
  restoreFocus();
  return element;
}

/** Run `change`. During a refresh after a write, also scroll so that the visible text stays in place. */
export function steadily(change) {
  const main = document.querySelector("main.quietly");
  if (isSteadying || !main || scrollY === 0) return change();
  const watched = visibleTexts(main).map((text) => [text, topOf(text)]);
  isSteadying = true;
  try {
    change();
  } finally {
    isSteadying = false;
  }
  const [text, top] = watched.find(([one]) => one.isConnected) ?? [];
  if (text) scrollBy(0, topOf(text) - top);
}

function topOf(text) {
  const range = new Range();
  range.selectNode(text);
  return range.getBoundingClientRect().top;
}

function visibleTexts(main) {
  const isInView = (element) => element.getBoundingClientRect().bottom > 0 && !element.matches("figure, .fate");
  const accept = (node) => (node instanceof Text || isInView(node) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_REJECT);
  const walker = document.createTreeWalker(main, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, accept);
  const texts = [];
  while (texts.length < TEXTS_WATCHED && walker.nextNode()) {
    const node = walker.currentNode;
    if (node instanceof Text && node.data.trim()) texts.push(node);
  }
  // Prefer texts that start on screen: one that starts above it may have changed in its hidden part.
  return [...texts.filter((text) => topOf(text) >= 0), ...texts];
}

/** Return a function that restores the focus: to the same control, or else to the nearest remaining row. */
function holdFocus(element) {
  const focused = document.activeElement;
  if (!element.contains(focused)) return () => {};
  const rows = [...document.querySelectorAll("[data-anchor]")];
  const at = rows.indexOf(focused.closest("[data-anchor]"));
  const nearest = at < 0 ? [] : [...rows.slice(at), ...rows.slice(0, at).reverse()];
  return () => {
    if (focused === document.activeElement) return;
    const row = nearest.find((one) => one.isConnected && !one.inert && one.querySelector(FOCUSABLE));
    const heir = findByKey(element, keyOf(focused)) ?? row?.querySelector(FOCUSABLE) ?? element.closest("[tabindex]");
    (focused.isConnected ? focused : heir)?.focus({ preventScroll: true });
  };
}

/** Whether the old node can stay as it is. Controls that look equal may have different listeners, so they never can. */
const isSame = (old, node) => old === node || (old.isEqualNode(node) && !node.matches?.("button, details, [role=button], :has(button, details, [role=button])"));

function patchChildren(element, nodes) {
  const old = [...element.childNodes];
  const partners = pair(old, nodes);
  const wanted = nodes.map((node, index) => (partners[index] ? patch(partners[index], node) : node));
  const staying = new Set(wanted);
  for (const node of old) if (!staying.has(node)) node.remove();
  let next = element.firstChild;
  for (const node of wanted) {
    if (node === next) next = next.nextSibling;
    else element.insertBefore(node, next);
  }
}

/** Patch the old node to match the new one and return it, or return the new node if it can't be patched. */
function patch(old, node) {
  if (isSame(old, node)) return old;
  if (node instanceof Text || node.matches(HELD) || node.nodeName !== old.nodeName) return node;
  // The reader's folding of a callout is not in the address.
  if (node.matches("details.callout") && old.matches(".callout")) node.open = old.open;
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.listeners = {};
  for (const [type, listener] of Object.entries(node.listeners ?? {})) listen(old, type, listener);
  patchChildren(old, [...node.childNodes]);
  return old;
}

const kindOf = (node) => `${node.nodeName} ${node.classList?.[0]} ${node.dataset?.anchor} ${keyOf(node)}`;
// Keys for matching old nodes to new ones, most reliable first. Edited text usually keeps its start or its end.
const NAMINGS = [
  (node) => node.dataset?.anchor ?? node.outerHTML ?? node.data,
  (node) => kindOf(node) + node.textContent.slice(0, CHARACTERS_COMPARED),
  (node) => kindOf(node) + node.textContent.slice(-CHARACTERS_COMPARED),
];

/**
 * Return the matching old node, if any, for each new node: by a unique key, or else the next unmatched
 * node of its kind.
 */
function pair(old, nodes) {
  const places = new Map(old.map((node, index) => [node, index]));
  const found = new Map(nodes.filter((node) => places.has(node)).map((node) => [node, node]));
  for (const nameOf of NAMINGS) {
    const paired = new Set(found.values());
    const oldByName = Map.groupBy(old.filter((node) => !paired.has(node)), nameOf);
    for (const [name, [node, namesake]] of Map.groupBy(nodes.filter((one) => !found.has(one)), nameOf)) {
      if (!namesake && oldByName.get(name)?.length === 1) found.set(node, oldByName.get(name)[0]);
    }
  }
  const partners = nodes.map((node) => found.get(node));
  const taken = new Set(partners);
  let next = 0;
  return partners.map((partner, index) => {
    for (let at = next; !partner && at < old.length && !taken.has(old[at]); at++) {
      if (kindOf(old[at]) === kindOf(nodes[index])) partner = old[at];
    }
    if (partner) next = places.get(partner) + 1;
    taken.add(partner);
    return partner;
  });
}
