// Zoom and pan by wheel, drag, pinch and keys.

export const ZOOM_STEP = 1.4;
const MAX_SCALE = 40, PAN_STEP = 0.1, WHEEL_PIXELS_PER_STEP = 120, PIXELS_PER_WHEEL_LINE = 40;
// A pointer that moves fewer pixels than this makes a click, not a drag.
const DRAG_THRESHOLD = 5;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Maps a position `p` to `offset + scale * p`. Both are fractions of the element's size.
export class Viewport {
  scale = 1;
  offset = [0, 0];
  #element;
  #onChange;
  #pointers = new Map();
  #dragDistance = 0;

  constructor(element, onChange) {
    this.#element = element;
    this.#onChange = onChange;
    element.addEventListener("wheel", (event) => this.#handleWheel(event), { passive: false });
    element.addEventListener("keydown", (event) => this.#handleKey(event));
    element.addEventListener("pointerdown", (event) => {
      if (event.isPrimary) this.#dragDistance = 0;
      if (event.button === 0) this.#pointers.set(event.pointerId, [event.clientX, event.clientY]);
    });
    element.addEventListener("pointermove", (event) => this.#handleMove(event));
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      element.addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    element.addEventListener("dragstart", (event) => event.preventDefault());
    element.addEventListener("click", (event) => this.#dragDistance > DRAG_THRESHOLD && event.preventDefault());
  }

  transform = (position) => position.map((value, axis) => this.offset[axis] + this.scale * value);

  zoom(factor, center = [0.5, 0.5]) {
    const ratio = clamp(this.scale * factor, 1, MAX_SCALE) / this.scale;
    this.#update(this.scale * ratio, this.offset.map((value, axis) => center[axis] + ratio * (value - center[axis])));
  }

  pan(delta) {
    this.#update(this.scale, this.offset.map((value, axis) => value + delta[axis]));
  }

  reset() {
    this.#update(1, [0, 0]);
  }

  #update(scale, offset) {
    this.scale = scale;
    this.offset = offset.map((value) => clamp(value, 0.5 - scale, 0.5));
    // Until the map is zoomed, a vertical swipe scrolls the page.
    this.#element.classList.toggle("zoomed", scale > 1);
    this.#onChange();
  }

  #toFractions([x, y]) {
    const { left, top, width, height } = this.#element.getBoundingClientRect();
    return [(x - left) / width, (y - top) / height];
  }

  #handleWheel(event) {
    if (this.scale === 1 && event.deltaY >= 0) return; // The page scrolls instead.
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_WHEEL_LINE);
    this.zoom(ZOOM_STEP ** (-pixels / WHEEL_PIXELS_PER_STEP), this.#toFractions([event.clientX, event.clientY]));
  }

  #handleKey(event) {
    const action = {
      "+": () => this.zoom(ZOOM_STEP), "=": () => this.zoom(ZOOM_STEP), "-": () => this.zoom(1 / ZOOM_STEP), 0: () => this.reset(),
      ArrowLeft: () => this.pan([PAN_STEP, 0]), ArrowRight: () => this.pan([-PAN_STEP, 0]),
      ArrowUp: () => this.pan([0, PAN_STEP]), ArrowDown: () => this.pan([0, -PAN_STEP]),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  #handleMove({ pointerId, clientX, clientY }) {
    const previous = this.#pointers.get(pointerId), current = [clientX, clientY];
    if (!previous) return;
    const measureDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.#pointers.set(pointerId, current);
    this.#dragDistance += measureDistance(previous, current);
    // Capturing at once would redirect a click on a word to the map.
    if (this.#dragDistance > DRAG_THRESHOLD) this.#element.setPointerCapture(pointerId);
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    if (other) {
      this.zoom(measureDistance(current, other) / (measureDistance(previous, other) || 1), this.#toFractions(other));
    } else {
      const [start, end] = [previous, current].map((position) => this.#toFractions(position));
      this.pan(end.map((value, axis) => value - start[axis]));
    }
  }
}
