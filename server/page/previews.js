// All pictures share one connection, because a browser opens only six to a server.

import { chunksOf, follow } from "./api.js";

/** By stream ID. */
let canvases = new Map();
let watched = "";
let connection = new AbortController();

/** Shows these streams and no others. The server encodes only what someone is shown. */
export function showPreviews(canvasesById) {
  canvases = canvasesById;
  const wanted = [...canvases.keys()]
    .filter((id) => id >= 0)
    .sort()
    .join();
  if (wanted === watched) {
    return;
  }
  watched = wanted;
  connection.abort();
  connection = new AbortController();
  if (wanted) {
    follow(`api/previews?ids=${wanted}`, readParts, { signal: connection.signal });
  }
}

async function readParts(body) {
  let bytes = new Uint8Array();
  for await (const chunk of chunksOf(body)) {
    const joined = new Uint8Array(bytes.length + chunk.length);
    joined.set(bytes);
    joined.set(chunk, bytes.length);
    bytes = takeWholeParts(joined);
  }
}

/** Returns the bytes that are left. */
function takeWholeParts(bytes) {
  for (;;) {
    const start = String.fromCharCode(...bytes.subarray(0, 200));
    const head = /^.*?Content-Length: (\d+)\r\nX-Stream: (\d+)\r\n\r\n/s.exec(start);
    const end = head && head[0].length + Number(head[1]);
    if (!head || end > bytes.length) {
      return bytes;
    }
    paint(canvases.get(Number(head[2])), bytes.slice(head[0].length, end));
    bytes = bytes.subarray(end);
  }
}

const busy = new WeakSet();

// A slow browser skips pictures, and does not fall behind.
async function paint(canvas, jpeg) {
  if (!canvas || busy.has(canvas)) {
    return;
  }
  busy.add(canvas);
  try {
    const picture = await createImageBitmap(new Blob([jpeg], { type: "image/jpeg" }));
    Object.assign(canvas, { width: picture.width, height: picture.height });
    canvas.getContext("2d").drawImage(picture, 0, 0);
    picture.close();
  } finally {
    busy.delete(canvas);
  }
}
