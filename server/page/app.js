import { call } from "./api.js";
import { History } from "./charts.js";
import { Detail } from "./detail.js";
import { byId, pause, whole } from "./dom.js";
import { followEvents } from "./events.js";
import { showPipeline } from "./pipeline.js";
import { showPreviews } from "./previews.js";
import { Wall } from "./wall.js";

const history = new History();
const detail = new Detail({ onChange: choosePreviews });
const wall = new Wall({
  onScroll: choosePreviews,
  onOpen(tile) {
    detail.open(tile);
    choosePreviews();
  },
});

function choosePreviews() {
  if (document.hidden) {
    showPreviews(new Map());
  } else if (detail.tile) {
    showPreviews(new Map([[detail.tile.stream.id, byId("picture")]]));
  } else {
    showPreviews(wall.canvasesOnScreen());
  }
}

function showJob(status) {
  byId("job").textContent = `${status.model || "No model"} on ${status.device}`;
  byId("add").hidden = byId("remove").hidden = !status.takes_streams;
  byId("tools").hidden = byId("feed").hidden = !status.counts;
  byId("labels").replaceChildren(...status.labels.map((label) => new Option(label)));
}

function showTotals({ streams, dropped_frames: dropped }) {
  const flowing = streams.filter((stream) => stream.fps > 0);
  const medians = flowing.map((stream) => stream.latency_ms.p50).sort((one, other) => one - other);
  const now = {
    fps: flowing.reduce((sum, stream) => sum + stream.fps, 0),
    median: medians[medians.length >> 1] ?? 0,
    worst: Math.max(0, ...flowing.map((stream) => stream.latency_ms.max)),
  };
  const running = streams.filter((stream) => stream.state === "running");
  byId("running").textContent = `${running.length} of ${streams.length}`;
  byId("fps").textContent = whole(now.fps);
  byId("latency").textContent = flowing.length ? whole(now.median) : "–";
  byId("dropped").textContent = whole(dropped);
  history.add(now);
  history.draw(byId("fps-chart"), byId("latency-chart"));
}

function show(status) {
  wall.update(status.streams);
  showTotals(status);
  showPipeline(status);
  if (detail.tile && !wall.tiles.has(detail.tile.stream.name)) {
    byId("detail").close();
  } else if (detail.tile) {
    detail.update();
  }
  choosePreviews();
}

async function addStream(event) {
  event.preventDefault();
  const { source, label, udp, loop } = event.target.elements;
  const body = {
    source: source.value.trim(),
    name: label.value.trim(),
    ...(udp.checked && { transport: "udp" }),
    ...(loop.checked && { loop: true }),
  };
  try {
    await call("api/streams", { method: "POST", body });
    byId("adding").close();
  } catch (error) {
    byId("add-error").textContent = error.message;
  }
}

document.addEventListener("visibilitychange", choosePreviews);
byId("add").addEventListener("click", () => byId("adding").showModal());
byId("cancel-add").addEventListener("click", () => byId("adding").close());
byId("add-form").addEventListener("submit", addStream);
// The address may hold a password.
byId("adding").addEventListener("close", () => {
  byId("add-form").reset();
  byId("add-error").textContent = "";
});

/** Null while the server is away or refuses. */
async function fetchStatus() {
  const banner = byId("banner");
  try {
    const status = await (await call("api/status")).json();
    banner.hidden = true;
    return status;
  } catch (error) {
    banner.textContent = error instanceof TypeError ? "The server does not answer." : error.message;
    banner.hidden = false;
    return null;
  }
}

async function keepUpToDate() {
  let followsEvents = false;
  for (let before = null; ; await pause(1000)) {
    const status = await fetchStatus();
    // It may have come back with another job.
    if (status && !before) {
      showJob(status);
    }
    if (status && !followsEvents) {
      followsEvents = true;
      followEvents(status.last_event);
    }
    if (status) {
      show(status);
    }
    before = status;
  }
}

keepUpToDate();
