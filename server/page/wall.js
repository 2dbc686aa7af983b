// The grid of streams.

import { History } from "./charts.js";
import { byId, element, totalsText, whole } from "./dom.js";

const TROUBLES = {
  connecting: "Connecting…",
  awaiting_keyframe: "Waiting for a keyframe…",
  retrying: "Offline, trying again",
  ended: "Ended",
  failed: "Failed",
};

class Tile {
  history = new History();
  isOnScreen = false;
  canvas = element("canvas", "");
  #trouble = element("span", "trouble");
  #dot = element("span", "dot");
  #pulse = element("span", "faint");
  #chips = element("span", "chips");

  constructor(name) {
    const caption = element("span", "caption", this.#dot, element("span", "name clipped", name));
    caption.append(this.#pulse);
    const view = element("span", "view", this.canvas, this.#trouble);
    this.root = element("button", "tile", view, caption, this.#chips);
  }

  update(stream) {
    this.stream = stream;
    const { p50: median, max: worst } = stream.latency_ms;
    this.history.add({ fps: stream.fps, median, worst });
    this.root.title = stream.problem ?? stream.source;
    this.#dot.className = `dot ${stream.state}`;
    this.#trouble.hidden = stream.state === "running";
    this.#trouble.textContent = TROUBLES[stream.state] ?? "";
    const drops = stream.dropped_frames ? ` · ${whole(stream.dropped_frames)} dropped` : "";
    this.#pulse.textContent = stream.fps
      ? `${whole(stream.fps)} fps · ${whole(median)} ms${drops}`
      : "";
    this.#chips.replaceChildren(
      ...stream.counts.map((count) =>
        element(
          "span",
          `chip clipped ${count.kind}`,
          element("b", "", count.region),
          ` ${totalsText(count.kind, count)}`,
        ),
      ),
    );
  }
}

export class Wall {
  /** By the stream's name. */
  tiles = new Map();
  #observer;
  #onOpen;

  constructor({ onOpen, onScroll }) {
    this.#onOpen = onOpen;
    this.#observer = new IntersectionObserver((entries) => {
      for (const tile of this.tiles.values()) {
        const latest = entries.findLast((entry) => entry.target === tile.root);
        tile.isOnScreen = latest?.isIntersecting ?? tile.isOnScreen;
      }
      onScroll();
    });
  }

  update(streams) {
    const names = new Set(streams.map((stream) => stream.name));
    for (const [name, tile] of this.tiles) {
      if (!names.has(name)) {
        this.#observer.unobserve(tile.root);
        tile.root.remove();
        this.tiles.delete(name);
      }
    }
    for (const stream of streams) {
      (this.tiles.get(stream.name) ?? this.#add(stream.name)).update(stream);
    }
    const columns = Math.min(Math.ceil(Math.sqrt(streams.length)), 5);
    byId("grid").style.setProperty("--columns", Math.max(columns, 1));
    byId("empty").hidden = streams.length > 0;
  }

  /** The canvases that can be seen, by stream ID. */
  canvasesOnScreen() {
    const seen = [...this.tiles.values()].filter((tile) => tile.isOnScreen);
    return new Map(seen.map((tile) => [tile.stream.id, tile.canvas]));
  }

  #add(name) {
    const tile = new Tile(name);
    tile.root.addEventListener("click", () => this.#onOpen(tile));
    byId("grid").append(tile.root);
    this.#observer.observe(tile.root);
    this.tiles.set(name, tile);
    return tile;
  }
}
