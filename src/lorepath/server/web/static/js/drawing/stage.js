// The frame around a drawing: its caption, zooming, panning and saving.

import { findByKey, h, keyOf } from "../dom.js";
import { iconButton } from "../icons.js";
import { storageKey } from "../place.js";
import { put, steadily } from "../put.js";
import { keep, recalled } from "../storage.js";
import { saveButton } from "./save.js";

// A drawing shrinks to fit its frame only while its names are 10 pixels high. Otherwise it scrolls, at a better size.
const [SMALLEST_FITTED, READABLE] = [0.78, 0.9];
const ZOOM_STEP = 1.25;
const [SMALLEST, LARGEST] = [0.05, 2.5];

export class Stage {
  // The reader's zoom, or null to fit as much of the drawing as can be read.
  #zoom = null;
  #scale = 1;
  // What the next drawing is to do with the part that the reader has just pressed.
  #afterPress = null;
  // How to scroll a new drawing, once it is on the page.
  #opening = null;
  // What the drawing is of, and the entry of the browser's history in which it was last shown.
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

  /** `name` is what a saved file is called. While the `subject` is the same, the reader's place in it is kept. */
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
      // If it looks the same, the old one has stayed.
      Object.assign(this, { drawing: this.canvas.firstChild, name });
      this.#resize();
    });
    if (!isOpening && afterPress) afterPress();
  }

  #isScrolled() {
    return this.#zoom !== null || this.canvas.scrollLeft > 0 || this.canvas.scrollTop > 0;
  }

  /** Begin at a place that was kept, or with none at the drawing's start. */
  #open({ zoom, isRoomy = false, left, top }) {
    this.#zoom = zoom;
    this.canvas.classList.toggle("roomy", isRoomy);
    this.#opening = () => {
      if (left !== undefined) this.canvas.scrollTo(left, top);
      else this.#moveTo(startOf(this.canvas), middleOf(this.canvas));
    };
  }

  /** Keep the zoom and the place for Back and Reload. */
  #remember() {
    if (this.#entry !== storageKey("drawing") || this.#opening) return;
    const { scrollLeft: left, scrollTop: top, classList } = this.canvas;
    keep("sessionStorage", this.#entry, JSON.stringify({ subject: this.#subject, zoom: this.#zoom, isRoomy: classList.contains("roomy"), left, top }));
  }

  /** In the next drawing, the part with this key, or else the one with `heir`, stays under the pointer. */
  holdStill(key, heir) {
    this.#zoom = this.#scale;
    // Pressed by keyboard, it may be out of sight.
    const part = findByKey(this.canvas, key);
    if (part && !isWithin(middleOf(part), this.canvas)) this.#moveTo(part, middleOf(this.canvas));
    this.#afterPress = this.#pin(key, heir);
  }

  /** The next drawing has this part in its middle, unless all of it fits. */
  keepInView(key) {
    this.#afterPress = () => this.#moveTo(findByKey(this.canvas, key), middleOf(this.canvas));
  }

  /** A function that brings the part back to where it is now. */
  #pin(key, heir = () => null) {
    const pinned = findByKey(this.canvas, key);
    if (!pinned) return null;
    const [point, hadFocus] = [middleOf(pinned), pinned === document.activeElement];
    return () => {
      const part = findByKey(this.canvas, key) ?? findByKey(this.canvas, heir());
      // With room on every side, any part can be scrolled to any point.
      if (this.#zoom !== null) this.canvas.classList.add("roomy");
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
    this.canvas.classList.remove("roomy");
    this.#zoom = this.#scaleThatFits();
    this.#resize();
    this.#remember();
  }

  #scaleThatFits() {
    const { width, height } = this.drawing.viewBox.baseVal;
    // Where the frame grows with its drawing, the room is the most that it may take.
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

/** The card to begin reading at: the leftmost and then highest of those that stand out, or else of all. */
function startOf(canvas) {
  const cards = [...canvas.querySelectorAll(canvas.querySelector(".card.end") ? ".card.end" : ".card")];
  return cards.sort((a, b) => Math.round(middleOf(a).x - middleOf(b).x) || middleOf(a).y - middleOf(b).y)[0];
}

function isWithin({ x, y }, element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return x > left && x < right && y > top && y < bottom;
}

/** A line that spells out a name that had to be cut, while that is pointed at or has the focus. */
export function wholeTextOf(canvas) {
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
