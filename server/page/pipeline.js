// The run's steps in order, each with its share of the last few seconds, and its outputs.

import { byId, element, whole } from "./dom.js";

const recent = [];

/** Stages of one name are added up. The page's own nodes count as one. */
function secondsByNode(status) {
  const nodes = new Map();
  for (const { node, name, seconds } of status.stages) {
    const label = node.startsWith("page_") || name === "count" ? "this page" : name;
    nodes.set(label, seconds + (nodes.get(label) ?? 0));
  }
  return nodes;
}

export function showPipeline(status) {
  if (recent.at(-1)?.at > status.run_seconds) {
    recent.length = 0;
  }
  recent.push({ at: status.run_seconds, nodes: secondsByNode(status) });
  const first = recent.length > 5 ? recent.shift() : { at: 0, nodes: new Map() };
  const shares = [...recent.at(-1).nodes].map(([label, seconds]) => [
    label,
    (seconds - (first.nodes.get(label) ?? 0)) / (status.run_seconds - first.at),
  ]);
  const most = Math.max(...shares.map(([, share]) => share));

  const rows = shares.map(([label, share]) => {
    const isSlowest = share === most && most > 0;
    const bar = element("i", "");
    bar.style.width = `${Math.min(100 * share, 100)}%`;
    return element(
      "li",
      isSlowest ? "slowest" : "",
      element("span", "clipped", isSlowest ? `${label} · slowest` : label),
      element("span", "gauge", bar),
      element("span", "", `${whole(100 * share)}%`),
    );
  });
  byId("pipeline").replaceChildren(...rows);
  byId("deliveries").replaceChildren(...status.deliveries.map(deliveryRow));
}

function deliveryRow({ target, connected, problem, sent, waiting, lost }) {
  const figures = Object.entries({ sent, waiting, lost })
    .filter(([name, count]) => count > 0 || name === "sent")
    .map(([name, count]) => `${whole(count)} ${name}`);
  const row = element(
    "li",
    "",
    element("span", `dot ${connected ? "running" : problem ? "retrying" : ""}`),
    element("span", "clipped", target),
    element("span", "faint", figures.join(" · ")),
  );
  row.title = problem ?? target;
  return row;
}
