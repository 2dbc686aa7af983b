// The latest events, as they happen.

import { chunksOf, follow } from "./api.js";
import { byId, element } from "./dom.js";

const MOST_SHOWN = 40;

/** `newest` is the number of the last event so far. */
export function followEvents(newest) {
  let last = Math.max(newest - MOST_SHOWN, 0);
  const read = async (body) => {
    let text = "";
    for await (const chunk of chunksOf(body.pipeThrough(new TextDecoderStream()))) {
      const messages = (text + chunk).split("\n\n");
      text = messages.pop();
      for (const message of messages) {
        const [, id, data] = /^id: (\d+)\ndata: (.*)$/s.exec(message) ?? [];
        if (data) {
          last = id;
          show(JSON.parse(data));
        }
      }
    }
  };
  follow("api/events", read, { headers: () => ({ "Last-Event-ID": last }) });
}

function wordsFor(event) {
  if (event.event === "description") {
    return ["said", element("b", "", `${event.label} #${event.track}`), `: ${event.text}`];
  }
  const verbs = { cross: "crossed", enter: "entered", leave: "left" };
  const stay = event.event === "leave" ? ` after ${event.dwell_seconds.toFixed(1)} s` : "";
  return [
    `clipped ${event.event === "cross" ? "line" : "zone"}`,
    `${event.label} ${verbs[event.event]} `,
    element("b", "", event.region),
    event.direction ? ` ${event.direction}` : stay,
  ];
}

function show(event) {
  const when = event.capture_time
    ? new Date(1000 * event.capture_time).toLocaleTimeString("en-GB")
    : `${event.time.toFixed(1)} s`;
  const words = element("span", ...wordsFor(event), element("span", "faint", ` · ${event.name}`));
  words.title = words.textContent;
  const list = byId("events");
  list.prepend(element("li", "", element("span", "faint", when), words));
  list.children[MOST_SHOWN]?.remove();
  byId("no-events").hidden = true;
}
