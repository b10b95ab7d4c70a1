// The frame around a drawing: its caption, zooming, panning and saving.

import { h, put } from "../dom.js";
import { iconButton } from "../icons.js";
import { saveButton } from "./save.js";

// Below this the text is hard to read, so a drawing scrolls rather than shrink further by itself.
const READABLE = 0.72;
const ZOOM_STEP = 1.25;
const [SMALLEST, LARGEST] = [0.1, 2.5];

export class Stage {
  // The reader's zoom, or null to suit the frame.
  #zoom = null;
  #scale = 1;
  #subject = null;

  constructor(label) {
    this.caption = h("p", { role: "status" });
    this.canvas = h("div", { class: "canvas", tabindex: 0, role: "group", "aria-label": label });
    const tools = h(
      "div",
      { class: "tools" },
      iconButton("minus", "Zoom out", () => this.#zoomTo(this.#scale / ZOOM_STEP)),
      iconButton("plus", "Zoom in", () => this.#zoomTo(this.#scale * ZOOM_STEP)),
      iconButton("fit", "Fit the whole drawing", () => this.#zoomTo(Math.min(1, this.#fit("width"), this.#fit("height")))),
      saveButton(() => [this.drawing, this.name]),
    );
    this.element = h("figure", { class: "stage" }, h("figcaption", {}, this.caption, tools), this.canvas);
    panByDragging(this.canvas);
    new ResizeObserver(() => requestAnimationFrame(() => this.#resize())).observe(this.element);
  }

  /** `name` is what a saved file is called. */
  show(drawing, caption, name) {
    if (name !== this.name) this.#zoom = null;
    Object.assign(this, { drawing, name });
    put(this.caption, caption);
    put(this.canvas, drawing);
    this.#resize();
    // The caller may have yet to put the stage into the page.
    requestAnimationFrame(() => {
      this.#resize();
      this.#centreOn(this.#subject ?? drawing.dataset.subject);
      this.#subject = null;
    });
  }

  /** Scroll the next drawing to the part that has this key. */
  keepInView(key) {
    this.#subject = key;
  }

  #centreOn(key) {
    const part = [...this.canvas.querySelectorAll("[data-key]")].find((other) => other.dataset.key === key);
    if (!part) return;
    const [inner, outer] = [part.getBoundingClientRect(), this.canvas.getBoundingClientRect()];
    const off = (side, size) => inner[side] + inner[size] / 2 - outer[side] - outer[size] / 2;
    this.canvas.scrollBy(off("left", "width"), off("top", "height"));
  }

  #fit(size) {
    const room = size === "width" ? this.canvas.offsetWidth : this.canvas.offsetHeight;
    return (room - 1) / this.drawing.viewBox.baseVal[size];
  }

  #resize() {
    if (!this.drawing) return;
    this.#scale = this.#zoom ?? Math.max(READABLE, Math.min(1, this.#fit("width")));
    for (const size of ["width", "height"]) {
      this.drawing.setAttribute(size, Math.floor(this.drawing.viewBox.baseVal[size] * this.#scale));
    }
  }

  #zoomTo(scale) {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.canvas;
    const before = this.#scale;
    this.#zoom = Math.max(SMALLEST, Math.min(LARGEST, scale));
    this.#resize();
    const kept = (scrolled, size) => ((scrolled + size / 2) * this.#scale) / before - size / 2;
    this.canvas.scrollTo(kept(scrollLeft, clientWidth), kept(scrollTop, clientHeight));
  }
}

/** Touch scrolls by itself, so this is for the mouse. */
function panByDragging(canvas) {
  canvas.addEventListener("pointerdown", (event) => {
    const onBackground = event.target.matches(".drawing, .link *, .label *");
    if (event.pointerType === "mouse" && event.button === 0 && onBackground) canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (canvas.hasPointerCapture(event.pointerId)) canvas.scrollBy(-event.movementX, -event.movementY);
  });
}
