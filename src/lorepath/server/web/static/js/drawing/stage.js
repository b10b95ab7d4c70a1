// The frame around a drawing: its caption, zooming, panning and saving.

import { findByKey, h, keyOf, put } from "../dom.js";
import { iconButton } from "../icons.js";
import { saveButton } from "./save.js";

// Below this the text is hard to read, so a drawing that the reader opens further scrolls rather than shrink.
const READABLE = 0.72;
const ZOOM_STEP = 1.25;
const [SMALLEST, LARGEST] = [0.05, 2.5];

export class Stage {
  // The reader's zoom, or null to fit the whole drawing.
  #zoom = null;
  #scale = 1;
  // What the next drawing is to do with the part that the reader has just pressed.
  #afterPress = null;

  constructor(label) {
    this.caption = h("p", { role: "status" });
    this.canvas = h("div", { class: "canvas", tabindex: 0, role: "group", "aria-label": label });
    const tools = h(
      "div",
      { class: "tools" },
      iconButton("minus", "Zoom out", () => this.#zoomTo(this.#scale / ZOOM_STEP)),
      iconButton("plus", "Zoom in", () => this.#zoomTo(this.#scale * ZOOM_STEP)),
      iconButton("fit", "Fit the whole drawing", () => this.#fitWhole()),
      saveButton(() => [this.drawing, this.name]),
    );
    const caption = h("figcaption", {}, this.caption, tools);
    this.element = h("figure", { class: "stage" }, caption, this.canvas, wholeTextOf(this.canvas));
    panByDragging(this.canvas);
    new ResizeObserver(() => requestAnimationFrame(() => this.#resize())).observe(this.element);
  }

  /** `name` is what a saved file is called. Under the same name, the reader's place in the drawing is kept. */
  show(drawing, caption, name) {
    const isAnother = name !== this.name;
    const afterPress = this.#afterPress ?? (this.#zoom && this.#pin(this.#keyInView()));
    this.#afterPress = null;
    put(this.caption, caption);
    put(this.canvas, drawing);
    Object.assign(this, { drawing: this.canvas.firstChild, name });
    if (isAnother) this.#fitWhole();
    else this.#resize();
    if (!isAnother) afterPress?.();
  }

  /** In the next drawing, the part with this key, or else the one with `heir`, stays under the pointer. */
  holdStill(key, heir) {
    this.#zoom = this.#scale;
    this.#afterPress = this.#pin(key, heir);
  }

  /** The next drawing is fitted if it can then be read, and otherwise has this part in its middle. */
  keepInView(key) {
    this.#afterPress = () => {
      if (this.#zoom === null && this.#scale >= READABLE) return;
      this.#zoom ??= READABLE;
      this.#resize();
      this.#moveTo(findByKey(this.canvas, key), middleOf(this.canvas));
    };
  }

  /** A function that brings the part back to where it is now. */
  #pin(key, heir = () => null) {
    const pinned = findByKey(this.canvas, key);
    if (!pinned) return null;
    const [point, hadFocus] = [middleOf(pinned), pinned === document.activeElement];
    return () => {
      const part = findByKey(this.canvas, key) ?? findByKey(this.canvas, heir());
      // With room on every side, any part can be scrolled to any point.
      this.canvas.classList.add("roomy");
      this.#moveTo(part, point);
      if (hadFocus) part?.focus({ preventScroll: true });
    };
  }

  /** That of the part nearest to the middle of the frame. */
  #keyInView() {
    const middle = middleOf(this.canvas);
    const distance = (part) => Math.hypot(middleOf(part).x - middle.x, middleOf(part).y - middle.y);
    const parts = [...this.canvas.querySelectorAll("[data-key]")].map((part) => ({ part, away: distance(part) }));
    return keyOf(parts.sort((a, b) => a.away - b.away)[0]?.part);
  }

  #moveTo(part, point) {
    if (!part) return;
    const now = middleOf(part);
    this.canvas.scrollBy(now.x - point.x, now.y - point.y);
  }

  #fitWhole() {
    this.#zoom = null;
    this.canvas.classList.remove("roomy");
    this.#resize();
  }

  #scaleThatFits() {
    const { width, height } = this.drawing.viewBox.baseVal;
    // Where the frame grows with its drawing, the room is the most that it may take.
    const tallest = Number.parseFloat(getComputedStyle(this.canvas).maxHeight) || this.canvas.offsetHeight;
    return Math.max(SMALLEST, Math.min(1, (this.canvas.offsetWidth - 1) / width, (tallest - 1) / height));
  }

  #resize() {
    if (!this.drawing || !this.canvas.isConnected) return;
    this.#scale = this.#zoom ?? this.#scaleThatFits();
    for (const size of ["width", "height"]) {
      this.drawing.setAttribute(size, Math.floor(this.drawing.viewBox.baseVal[size] * this.#scale));
    }
  }

  #zoomTo(scale) {
    const key = this.#keyInView();
    const point = key && middleOf(findByKey(this.canvas, key));
    this.#zoom = Math.max(SMALLEST, Math.min(LARGEST, scale));
    this.#resize();
    this.#moveTo(findByKey(this.canvas, key), point);
  }
}

function middleOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

/** A line that spells out a name that had to be cut, while that is pointed at or has the focus. */
function wholeTextOf(canvas) {
  const line = h("p", { class: "whole", dir: "auto" });
  const show = (event) => (line.textContent = event.target.closest("[data-whole]")?.dataset.whole ?? "");
  for (const type of ["pointerover", "focusin"]) canvas.addEventListener(type, show);
  canvas.addEventListener("mouseleave", show);
  return line;
}

/** Touch scrolls by itself, so this is for the mouse. */
function panByDragging(canvas) {
  canvas.addEventListener("pointerdown", (event) => {
    const onBackground = event.target.matches(".canvas.roomy, .drawing, .link *, .label *");
    if (event.pointerType === "mouse" && event.button === 0 && onBackground) canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) canvas.scrollBy(-event.movementX, -event.movementY);
  });
}
