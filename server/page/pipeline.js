// The run's steps in order, each with its share of the last few seconds, and its outputs.

import { byId, element, whole } from "./dom.js";

const recent = [];

/** Stages of one name are added up. The command's tally of objects is left out. */
function secondsByStep({ stages }) {
  const steps = new Map();
  for (const { name, seconds } of stages.filter((stage) => stage.name !== "count")) {
    steps.set(name, seconds + (steps.get(name) ?? 0));
  }
  return steps;
}

export function showPipeline(status) {
  if (recent.at(-1)?.at > status.run_seconds) {
    recent.length = 0;
  }
  recent.push({ at: status.run_seconds, steps: secondsByStep(status) });
  const first = recent.length > 5 ? recent.shift() : { at: 0, steps: new Map() };
  const shares = [...recent.at(-1).steps].map(([label, seconds]) => [
    label,
    (seconds - (first.steps.get(label) ?? 0)) / (status.run_seconds - first.at),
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
