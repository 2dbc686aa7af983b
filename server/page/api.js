// The token goes in a header and never in a cookie, so no other site's request can carry it.

import { byId, pause } from "./dom.js";

byId("login-form").addEventListener("submit", (event) => {
  sessionStorage.setItem("token", event.target.elements.token.value);
  event.target.reset();
});

/** Throws the server's own words if it refuses. */
export async function call(path, { method = "GET", body, signal, headers = {} } = {}) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method,
    signal,
    body: body && JSON.stringify(body),
    headers: {
      ...headers,
      ...(body && { "Content-Type": "application/json" }),
      ...(token && { Authorization: `Bearer ${token}` }),
    },
  });
  // A token may have been typed in since the request left.
  if (response.status === 401 && token === sessionStorage.getItem("token") && !byId("login").open) {
    byId("login").showModal();
  }
  if (!response.ok) {
    const { cause, remedy } = await response.json();
    throw new Error(`${cause[0].toUpperCase()}${cause.slice(1)}; ${remedy}.`);
  }
  return response;
}

export const streamPath = (name) => `api/streams/${encodeURIComponent(name)}`;

/** Has `read` take a feed's body, again whenever that breaks off, until `signal` aborts. */
export async function follow(path, read, { signal, headers = () => ({}) } = {}) {
  while (!signal?.aborted) {
    try {
      await read((await call(path, { signal, headers: headers() })).body);
    } catch {
      // The banner says when the server is away.
    }
    await pause(1000);
  }
}

/** Safari cannot iterate over a stream by itself. */
export async function* chunksOf(stream) {
  const reader = stream.getReader();
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    yield next.value;
  }
}
