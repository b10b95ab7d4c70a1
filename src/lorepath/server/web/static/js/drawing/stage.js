// The frame around a drawing: its caption, zooming, panning and saving.

import { findByKey, h, keyOf } from "../dom.js";
import { iconButton } from "../icons.js";
import { storageKey } from "../place.js";
import { put, steadily } from "../put.js";
import { keep, recalled } from "../storage.js";
import { saveButton } from "./save.js";

// A drawing shrinks to fit only if its text stays at least 10 pixels high. Otherwise it scrolls, at the READABLE scale.
const [SMALLEST_FITTED, READABLE] = [0.78, 0.9];
const ZOOM_STEP = 1.25;
const [SMALLEST, LARGEST] = [0.05, 2.5];

export class Stage {
  // The zoom that the user chose, or null for automatic scaling.
  #zoom = null;
  #scale = 1;
  // A callback, run after the next redraw, that scrolls to the element that the user just clicked.
  #afterPress = null;
  // A callback that sets a new drawing's initial scroll position, once it is in the DOM.
  #opening = null;
  // The drawing's identity, and the storage key of the history entry in which it was last shown.
  #subject = null;
  #entry = null;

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
    this.canvas.addEventListener("scroll", () => this.#remember());
    new ResizeObserver(() => requestAnimationFrame(() => this.#resize())).observe(this.element);
  }

  /**
   * Show a drawing. `name` is used for the saved file. Zoom and scroll position are kept while `subject`
   * is unchanged.
   */
  show(drawing, caption, name, subject = name) {
    const kept = this.#entry !== storageKey("drawing") && JSON.parse(recalled("sessionStorage", storageKey("drawing")));
    const afterPress = this.#afterPress ?? (this.#isScrolled() && this.#pin(this.#keyInView()));
    if (kept?.subject === subject) this.#open(kept);
    else if (subject !== this.#subject) this.#open({ zoom: null });
    const isOpening = Boolean(this.#opening);
    [this.#afterPress, this.#subject, this.#entry] = [null, subject, storageKey("drawing")];
    steadily(() => {
      put(this.caption, caption);
      put(this.canvas, drawing);
      // `put` keeps the old SVG if the new one is identical, so read it back from the DOM.
      Object.assign(this, { drawing: this.canvas.firstChild, name });
      this.#resize();
    });
    if (!isOpening && afterPress) afterPress();
  }

  #isScrolled() {
    return this.#zoom !== null || this.canvas.scrollLeft > 0 || this.canvas.scrollTop > 0;
  }

  /** Restore a saved zoom and scroll position, or else scroll to the drawing's first card. */
  #open({ zoom, isRoomy = false, left, top }) {
    this.#zoom = zoom;
    this.canvas.classList.toggle("roomy", isRoomy);
    this.#opening = () => {
      if (left !== undefined) this.canvas.scrollTo(left, top);
      else this.#moveTo(startOf(this.canvas), middleOf(this.canvas));
    };
  }

  /** Save the zoom and scroll position for Back and Reload. */
  #remember() {
    if (this.#entry !== storageKey("drawing") || this.#opening) return;
    const { scrollLeft: left, scrollTop: top, classList } = this.canvas;
    keep("sessionStorage", this.#entry, JSON.stringify({ subject: this.#subject, zoom: this.#zoom, isRoomy: classList.contains("roomy"), left, top }));
  }

  /**
   * After the next redraw, keep the element with this key under the pointer. If it is gone, use the key
   * from `heir()`.
   */
  holdStill(key, heir) {
    this.#zoom = this.#scale;
    // If it was activated by keyboard, it may be scrolled out of view.
    const part = findByKey(this.canvas, key);
    if (part && !isWithin(middleOf(part), this.canvas)) this.#moveTo(part, middleOf(this.canvas));
    this.#afterPress = this.#pin(key, heir);
  }

  /** After the next redraw, centre the element with this key, unless the whole drawing fits. */
  keepInView(key) {
    this.#afterPress = () => this.#moveTo(findByKey(this.canvas, key), middleOf(this.canvas));
  }

  /** Return a function that scrolls the element with this key back to its current screen position. */
  #pin(key, heir = () => null) {
    const pinned = findByKey(this.canvas, key);
    if (!pinned) return null;
    const [point, hadFocus] = [middleOf(pinned), pinned === document.activeElement];
    return () => {
      const part = findByKey(this.canvas, key) ?? findByKey(this.canvas, heir());
      // The `roomy` class pads every side, so that any element can be scrolled to any point.
      if (this.#zoom !== null) this.canvas.classList.add("roomy");
      this.#moveTo(part, point);
      if (hadFocus) part?.focus({ preventScroll: true });
    };
  }

  /** Return the key of the element nearest to the centre of the frame. */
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
    this.canvas.classList.remove("roomy");
    this.#zoom = this.#scaleThatFits();
    this.#resize();
    this.#remember();
  }

  #scaleThatFits() {
    const { width, height } = this.drawing.viewBox.baseVal;
    // If the frame grows with its drawing, the available height is its `max-height`.
    const tallest = Number.parseFloat(getComputedStyle(this.canvas).maxHeight) || this.canvas.offsetHeight;
    return Math.max(SMALLEST, Math.min(1, (this.canvas.offsetWidth - 1) / width, (tallest - 1) / height));
  }

  #resize() {
    if (!this.drawing || !this.canvas.isConnected) return;
    const fitted = this.#scaleThatFits();
    this.#scale = this.#zoom ?? (fitted < SMALLEST_FITTED ? READABLE : fitted);
    for (const size of ["width", "height"]) {
      this.drawing.setAttribute(size, Math.floor(this.drawing.viewBox.baseVal[size] * this.#scale));
    }
    this.#opening?.();
    this.#opening = null;
  }

  #zoomTo(scale) {
    const key = this.#keyInView();
    const point = key && middleOf(findByKey(this.canvas, key));
    this.#zoom = Math.max(SMALLEST, Math.min(LARGEST, scale));
    this.#resize();
    this.#moveTo(findByKey(this.canvas, key), point);
    this.#remember();
  }
}

function middleOf(element) {
  const { left, top, width, height } = element.getBoundingClientRect();
  return { x: left + width / 2, y: top + height / 2 };
}

/** Return the card to scroll to first: the leftmost, then topmost, of the highlighted cards, or else of all cards. */
function startOf(canvas) {
  const cards = [...canvas.querySelectorAll(canvas.querySelector(".card.end") ? ".card.end" : ".card")];
  return cards.sort((a, b) => Math.round(middleOf(a).x - middleOf(b).x) || middleOf(a).y - middleOf(b).y)[0];
}

function isWithin({ x, y }, element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return x > left && x < right && y > top && y < bottom;
}

/** Return a line that shows a truncated name in full while that name is hovered or focused. */
export function wholeTextOf(canvas) {
  const line = h("p", { class: "whole", dir: "auto" });
  const show = (event) => (line.textContent = event.target.closest("[data-whole]")?.dataset.whole ?? "");
  for (const type of ["pointerover", "focusin"]) canvas.addEventListener(type, show);
  canvas.addEventListener("mouseleave", show);
  return line;
}

/** Pan by dragging with the mouse. Touch input already scrolls natively. */
function panByDragging(canvas) {
  canvas.addEventListener("pointerdown", (event) => {
    const onBackground = event.target.matches(".canvas.roomy, .drawing, .link *, .label *");
    if (event.pointerType === "mouse" && event.button === 0 && onBackground) canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) canvas.scrollBy(-event.movementX, -event.movementY);
  });
}
