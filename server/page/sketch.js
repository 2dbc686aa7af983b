// Drawing and moving a region's points with the mouse. Points are shares of the picture's size. The
// regions themselves are drawn into the video by the server.

import { byId } from "./dom.js";

const HINTS = {
  line: "Click where the line starts, and where it ends. Escape cancels.",
  zone: "Click each corner, and then the first again. Escape cancels.",
};
/** In the page's pixels. */
const NEAR = 12;

export class Sketch {
  #svg = byId("sketch");
  /** Lists of points. */
  #shapes = [];
  #draft = null;
  #dragged = null;
  #pointer = null;
  #handlers;

  /** `onDrawn(kind, points)` and `onMoved(index, points)`. */
  constructor(handlers) {
    this.#handlers = handlers;
    this.#svg.addEventListener("pointerdown", (event) => this.#press(event));
    this.#svg.addEventListener("pointermove", (event) => this.#move(event));
    this.#svg.addEventListener("pointerup", (event) => this.#release(event));
  }

  get isDrawing() {
    return this.#draft !== null;
  }

  setShapes(shapes) {
    this.#shapes = shapes;
    this.#render();
  }

  /** "line", "zone", or null to stop. */
  begin(kind) {
    this.#draft = kind && { kind, points: [] };
    this.#svg.classList.toggle("drawing", this.isDrawing);
    byId("draw-line").ariaPressed = kind === "line";
    byId("draw-zone").ariaPressed = kind === "zone";
    this.#render();
  }

  #pointOf({ clientX, clientY }) {
    const { left, top, width, height } = this.#svg.getBoundingClientRect();
    const share = (value) => Number(Math.min(Math.max(value, 0), 1).toFixed(4));
    return [share((clientX - left) / width), share((clientY - top) / height)];
  }

  #isNear([x, y], [otherX, otherY]) {
    const { width, height } = this.#svg.getBoundingClientRect();
    return Math.hypot((x - otherX) * width, (y - otherY) * height) < NEAR;
  }

  #press(event) {
    const point = this.#pointOf(event);
    this.#svg.setPointerCapture(event.pointerId);
    if (this.#draft) {
      this.#place(point);
      return;
    }
    this.#shapes.forEach((points, shape) => {
      const corner = points.findIndex((other) => this.#isNear(point, other));
      this.#dragged = corner < 0 ? this.#dragged : { shape, corner };
    });
  }

  // A second click on the last corner, as of a double click, closes a zone too.
  #place(point) {
    const { kind, points } = this.#draft;
    const repeats = [points[0], points.at(-1)].some((old) => old && this.#isNear(point, old));
    if (!repeats) {
      points.push(point);
    }
    if (kind === "line" ? points.length === 2 : repeats && points.length >= 3) {
      this.begin(null);
      this.#handlers.onDrawn(kind, points);
    }
    this.#render();
  }

  #move(event) {
    this.#pointer = this.#pointOf(event);
    if (this.#dragged) {
      this.#shapes[this.#dragged.shape][this.#dragged.corner] = this.#pointer;
    }
    this.#render();
  }

  #release(event) {
    if (this.#dragged) {
      const { shape } = this.#dragged;
      this.#dragged = null;
      this.#handlers.onMoved(shape, this.#shapes[shape]);
    } else if (this.#draft?.kind === "line") {
      // A line may be dragged out in one stroke.
      this.#place(this.#pointOf(event));
    }
  }

  #render() {
    const made = (tag, shares) => {
      const part = document.createElementNS(this.#svg.namespaceURI, tag);
      for (const [name, share] of Object.entries(shares)) {
        part.setAttribute(name, `${100 * share}%`);
      }
      return part;
    };
    const handle = ([cx, cy]) => {
      const circle = made("circle", { cx, cy });
      circle.setAttribute("r", 6);
      return circle;
    };
    const drafted = this.#draft?.points ?? [];
    const moved = this.#shapes[this.#dragged?.shape];
    const path = moved ? [...moved, moved[0]] : [...drafted, this.#pointer ?? drafted[0]];
    const edges = path.slice(1).map(([x2, y2], index) => {
      const [x1, y1] = path[index];
      return made("line", { x1, y1, x2, y2 });
    });
    this.#svg.replaceChildren(...edges, ...[...this.#shapes.flat(), ...drafted].map(handle));
    byId("hint").textContent =
      HINTS[this.#draft?.kind] ?? (this.#shapes.length ? "Drag a point to move it." : "");
  }
}
