// Building elements. Strings only ever become text nodes and attribute values, never markup.

const SVG = "http://www.w3.org/2000/svg";

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const s = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** Set attributes and append children. A function value becomes a listener for that event. Falsy children are skipped. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") listen(element, name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** Add a listener and store it on the element, so that `put` can swap listeners when it reuses the element. */
export function listen(element, type, listener) {
  (element.listeners ??= {})[type] = listener;
  element.addEventListener(type, dispatch);
}

const dispatch = (event) => event.currentTarget.listeners[event.type]?.(event);

/** Return a key that identifies a control across re-renders. */
export const keyOf = (element) => element?.dataset?.key ?? element?.getAttribute?.("href") ?? element?.getAttribute?.("aria-label") ?? (element?.id || null);

/** Return the elements that have this key. Several links may lead to one address. */
export const withKey = (within, key) => (key ? [...within.querySelectorAll("[data-key], [href], [aria-label], [id]")].filter((element) => keyOf(element) === key) : []);

export const findByKey = (within, key) => withKey(within, key)[0];

export const button = (text, click, attributes = {}) =>
  h("button", { type: "button", class: "button", "data-key": typeof text === "string" && text, click, ...attributes }, text);

export function setTitle(text) {
  document.title = `${text} · Lorepath`;
}
