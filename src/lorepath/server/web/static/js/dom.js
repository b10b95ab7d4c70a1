// Building elements. Strings only ever become text nodes and attribute values, never markup.

const HAS_BUTTON = "button, [role=button], :has(button, [role=button])";
const SVG = "http://www.w3.org/2000/svg";

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const s = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** A function among the attributes listens to the event of that name. Empty children are left out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/**
 * Replace the children, unless they are the same. Those that are there already stay put, and so keep how far
 * they are scrolled. The focus passes to the new element with the same key, if there is one.
 */
export function put(element, ...children) {
  const nodes = children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : new Text(child)));
  const old = [...element.childNodes];
  if (old.length === nodes.length && nodes.every((node, index) => isSame(node, old[index]))) return element;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  for (const node of old) if (!nodes.includes(node)) node.remove();
  nodes.forEach((node, index) => element.childNodes[index] === node || element.insertBefore(node, element.childNodes[index] ?? null));
  if (focused && focused !== document.activeElement) {
    (focused.isConnected ? focused : (findByKey(element, keyOf(focused)) ?? element.closest("[tabindex]")))?.focus({ preventScroll: true });
  }
  return element;
}

/** A button may look the same and do something else. */
const isSame = (node, old) => node === old || (node.isEqualNode(old) && !node.matches?.(HAS_BUTTON));

/** What tells a control from the others, also once it has been made anew. */
export const keyOf = (element) => element?.dataset?.key ?? element?.getAttribute?.("href") ?? element?.getAttribute?.("aria-label") ?? (element?.id || null);

export const findByKey = (within, key) =>
  key ? [...within.querySelectorAll("[data-key], [href], [aria-label], [id]")].find((element) => keyOf(element) === key) : null;

export const button = (text, click, attributes = {}) =>
  h("button", { type: "button", class: "button", "data-key": typeof text === "string" && text, click, ...attributes }, text);

export function setTitle(text) {
  document.title = `${text} · Lorepath`;
}
