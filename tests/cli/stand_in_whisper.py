"""Stands in for whisper-server. Each tone that it hears is a phrase, which names its pitch."""

import argparse
import email
import http.server
import io
import json
import os
import sys
import wave
from pathlib import Path

import numpy as np

RATE = 16000
STEP = RATE // 100


def install(folder):
    """Puts the program in `folder`, and gives a file that passes for a model."""
    program = folder / "whisper-server"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{__file__}" "$@"\n')
    program.chmod(0o755)
    (folder / "ggml-base.bin").write_bytes(b"lmgg" + (51865).to_bytes(4, "little"))
    return folder / "ggml-base.bin"


def write_tone(path):
    """A second at 500 Hz."""
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, RATE, 0, "NONE", ""))
        sound.writeframes((9000 * np.cos(np.arange(RATE) * np.pi / 16)).astype("<i2").tobytes())


def phrases_in(file):
    with wave.open(io.BytesIO(file)) as sound:
        assert sound.getparams()[:3] == (1, 2, RATE)
        levels = np.frombuffer(sound.readframes(sound.getnframes()), "<i2") / 32768
    assert len(levels) <= 30 * RATE
    is_loud = np.abs(levels[: len(levels) // STEP * STEP]).reshape(-1, STEP).max(1) > 0.02
    for start, end in np.flatnonzero(np.diff(is_loud, prepend=False, append=False)).reshape(-1, 2):
        tone = levels[start * STEP : end * STEP]
        pitch = round(np.abs(np.fft.rfft(tone)).argmax() * RATE / len(tone), -2)
        text = f" {pitch:.0f} Hz{os.environ.get('STAND_IN_SAYS', '')}"
        yield {"start": start / 100, "end": end / 100, "text": text}


class Handler(http.server.BaseHTTPRequestHandler):
    def reply(self, route, content):
        self.send_response(200 if self.path == options.request_path + route else 404)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def do_GET(self):
        self.reply("/health", {"status": "ok"})

    def do_POST(self):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        form = email.message_from_bytes(head + self.rfile.read(int(self.headers["Content-Length"])))
        fields = {
            part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
            for part in form.get_payload()
        }
        with Path(options.model).with_suffix(".log").open("a") as log:
            print(fields["language"].decode(), fields["translate"].decode(), file=log)
        self.reply(
            "/inference", {"language": "tonal", "segments": list(phrases_in(fields["file"]))}
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for name in ("--model", "--host", "--port", "--request-path"):
        parser.add_argument(name)
    options, _ = parser.parse_known_args()
    http.server.HTTPServer((options.host, int(options.port)), Handler).serve_forever()
