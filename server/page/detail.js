// One stream, large: its health, and its lines and zones.

import { call, streamPath } from "./api.js";
import { byId, element, totalsText, whole } from "./dom.js";
import { Sketch } from "./sketch.js";

export class Detail {
  /** The tile that is open, or null. */
  tile = null;
  #regions = { lines: [], zones: [] };
  #listed = "";
  #sketch = new Sketch({
    onDrawn: (kind, points) => this.#add(kind, points),
    onMoved: (index, points) => this.#move(index, points),
  });

  constructor({ onChange }) {
    const dialog = byId("detail");
    dialog.addEventListener("close", () => {
      this.tile = null;
      onChange();
    });
    dialog.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && this.#sketch.isDrawing) {
        event.preventDefault();
        this.#sketch.begin(null);
      }
    });
    byId("close").addEventListener("click", () => dialog.close());
    byId("draw-line").addEventListener("click", () => this.#sketch.begin("line"));
    byId("draw-zone").addEventListener("click", () => this.#sketch.begin("zone"));
    byId("snapshot").addEventListener("click", () => this.#attempt(() => this.#saveSnapshot()));
    byId("remove").addEventListener("click", () => this.#attempt(() => this.#removeStream()));
  }

  get #path() {
    return streamPath(this.tile.stream.name);
  }

  open(tile) {
    this.tile = tile;
    const picture = byId("picture");
    Object.assign(picture, { width: tile.canvas.width, height: tile.canvas.height });
    picture.getContext("2d").drawImage(tile.canvas, 0, 0);
    this.#sketch.begin(null);
    this.#take({ lines: [], zones: [] });
    byId("detail").showModal();
    this.update();
    this.#attempt(async () => this.#take(await (await call(`${this.#path}/regions`)).json()));
  }

  update() {
    const { stream, history } = this.tile;
    byId("detail-name").textContent = stream.name;
    byId("detail-source").textContent = stream.source;
    byId("stage").style.setProperty("--shape", stream.width / stream.height || 16 / 9);
    const format = stream.width ? `, ${stream.width}×${stream.height} ${stream.codec ?? ""}` : "";
    byId("health").textContent = [
      `${stream.state.replace("_", " ")}${format}`,
      `${whole(stream.frames)} frames, ${whole(stream.dropped_frames)} dropped, ` +
        `${whole(stream.damaged_frames)} damaged`,
      `Reconnections: ${whole(Math.max(stream.connections - 1, 0))}`,
      stream.problem ?? "",
    ].join("\n");
    history.draw(byId("own-fps"), byId("own-latency"));
    this.#listRegions();
  }

  async #attempt(action) {
    byId("region-error").textContent = "";
    try {
      await action();
    } catch (error) {
      byId("region-error").textContent = error.message;
      this.#take(this.#regions);
    }
  }

  #take(regions) {
    this.#regions = regions;
    const { width, height } = this.tile.stream;
    const inShares = (points) =>
      points.flat().every((value) => value >= 0 && value <= 1)
        ? [...points]
        : points.map(([x, y]) => [x / width, y / height].map((at) => Math.min(Math.max(at, 0), 1)));
    const lines = regions.lines.map((line) => [line.from, line.to]);
    this.#sketch.setShapes([...lines, ...regions.zones.map((zone) => zone.corners)].map(inShares));
    this.#listRegions();
  }

  /** Saves a copy of the regions, after `change` has had it. */
  #edit(change) {
    return this.#attempt(async () => {
      const body = structuredClone(this.#regions);
      change(body);
      this.#take(await (await call(`${this.#path}/regions`, { method: "PUT", body })).json());
    });
  }

  async #add(kind, points) {
    const taken = new Set(this.#rows().map((row) => row.region));
    let name = byId("region-name").value.trim();
    for (let number = 1; !name; number++) {
      name = taken.has(`${kind} ${number}`) ? "" : `${kind} ${number}`;
    }
    const classes = byId("region-classes")
      .value.split(",")
      .map((one) => one.trim())
      .filter(Boolean);
    await this.#edit(({ lines, zones }) =>
      kind === "line"
        ? lines.push({ name, classes, from: points[0], to: points[1] })
        : zones.push({ name, classes, corners: points }),
    );
    byId("region-name").value = "";
  }

  #move(index, points) {
    this.#edit(({ lines, zones }) =>
      index < lines.length
        ? Object.assign(lines[index], { from: points[0], to: points[1] })
        : Object.assign(zones[index - lines.length], { corners: points }),
    );
  }

  /** The stream's own regions, and those from the command line, which cannot be changed here. */
  #rows() {
    const { counts } = this.tile.stream;
    const own = ["line", "zone"].flatMap((kind) =>
      this.#regions[`${kind}s`].map(({ name }) => ({
        ...counts.find((count) => count.region === name),
        region: name,
        kind,
        isOwn: true,
      })),
    );
    return [...own, ...counts.filter((count) => !own.some((row) => row.region === count.region))];
  }

  #listRegions() {
    const rows = this.#rows().map((row) => ({ ...row, lines: this.#describe(row) }));
    // Rebuilding the list would take a button away in the middle of a click.
    const listed = JSON.stringify(rows.map((row) => [row.region, row.kind, row.isOwn]));
    const list = byId("regions");
    if (listed !== this.#listed) {
      this.#listed = listed;
      list.replaceChildren(...rows.map((row) => this.#makeRow(row)));
    }
    rows.forEach((row, index) => {
      list.children[index].querySelector("p").replaceChildren(...row.lines);
    });
  }

  #describe({ kind, classes = [] }) {
    const lines = classes.map((one) => {
      const stay =
        kind === "zone" && one.out ? ` · ${(one.dwell_seconds / one.out).toFixed(1)} s each` : "";
      return element("div", "", `${one.label}: ${totalsText(kind, one)}${stay}`);
    });
    return lines.length ? lines : ["Nothing yet"];
  }

  #makeRow({ region, kind, isOwn }) {
    const row = element("li", kind, element("b", "clipped", region), element("p", "faint"));
    if (isOwn) {
      const button = element("button", "", "Delete");
      button.addEventListener("click", () =>
        this.#edit((regions) => {
          regions[`${kind}s`] = regions[`${kind}s`].filter(({ name }) => name !== region);
        }),
      );
      row.append(button);
    }
    return row;
  }

  async #saveSnapshot() {
    const link = element("a", "");
    link.download = `${this.tile.stream.name}.jpg`;
    link.href = URL.createObjectURL(await (await call(`${this.#path}/snapshot`)).blob());
    link.click();
    URL.revokeObjectURL(link.href);
  }

  async #removeStream() {
    if (confirm(`Remove ${this.tile.stream.name}, with its lines and zones?`)) {
      await call(this.#path, { method: "DELETE" });
      byId("detail").close();
    }
  }
}
