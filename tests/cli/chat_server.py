"""An OpenAI-compatible server that records what it is asked, and answers as it is told to."""

import base64
import http.server
import io
import json
import threading

import numpy as np
from PIL import Image


def pictures_in(request):
    parts = request["messages"][-1]["content"]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    files = [
        base64.b64decode(url.removeprefix("data:image/jpeg;base64,"), validate=True) for url in urls
    ]
    return [np.asarray(Image.open(io.BytesIO(file)).convert("RGB")) for file in files]


def event(text=None, reason=None, **more):
    choice = {"delta": {} if text is None else {"content": text}, "finish_reason": reason}
    return f"data: {json.dumps({'choices': [choice], **more})}\n\n".encode()


def name_the_colour(request):
    """Of the middle of its picture, if it has one."""
    word = "nothing"
    if isinstance(request["messages"][-1]["content"], list):
        picture = pictures_in(request)[0]
        word = ["red", "green", "blue"][picture[len(picture) // 2, picture.shape[1] // 2].argmax()]
    yield from (event("It is "), event(word), event(reason="stop"), b"data: [DONE]\n\n")


class ChatServer:
    def __init__(self, peers):
        self.requests, self.status, self.answer = [], 200, name_the_colour
        # An answer that waits for this lasts until the test lets it go on, or ends.
        self.released = threading.Event()
        outer = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                outer.requests.append(request | {"path": self.path, "headers": dict(self.headers)})
                self.send_response(outer.status)
                self.end_headers()
                for part in outer.answer(request):
                    self.wfile.write(part)

        self.url = f"http://127.0.0.1:{peers.web_server(Handler)}/v1"
        peers.callback(self.released.set)

    def stall_after(self, *parts):
        def answer(request):
            yield from parts
            self.released.wait()
            yield from name_the_colour(request)

        self.answer = answer
