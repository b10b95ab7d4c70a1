// Building elements. Strings only ever become text nodes and attribute values, never markup.

const SVG = "http://www.w3.org/2000/svg";

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const s = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);

/** A function among the attributes listens to the event of that name. Empty children are left out. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replace the children. The focus passes to the new element that has the same `data-key`, if there is one. */
export function put(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  if (focused) {
    const { key } = focused.dataset;
    const heir = [...element.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key);
    (focused.isConnected ? focused : (heir ?? element.closest("[tabindex]")))?.focus({ preventScroll: true });
  }
  return element;
}

export const button = (text, click, attributes = {}) =>
  h("button", { type: "button", class: "button", click, ...attributes }, text);

export function setTitle(text) {
  document.title = `${text} · Lorepath`;
}
