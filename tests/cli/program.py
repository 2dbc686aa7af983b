"""Runs the command as a user would."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATH = os.environ.get("ZEROHOP_PROGRAM", str(ROOT / "build/bin/zerohop"))


def call(*arguments, **options):
    command = [PATH, *map(os.fspath, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=200, **options
    )


def read_lines(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


@dataclass
class Program:
    device: str
    cache: Path

    def arguments(self, *arguments):
        return ["run", *arguments, "--device", self.device, "--cache-dir", self.cache]

    def attempt(self, *arguments, **options):
        return call(*self.arguments(*arguments), **options)

    def run(self, *arguments, **options):
        result = self.attempt(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result

    def frames(self, *arguments):
        return read_lines(self.run(*arguments, "-o", "-").stdout)

    def copy(self, *arguments):
        """Runs with no network, so that pictures come out as they went in."""
        return self.frames(*arguments, "--backend", "passthrough")
