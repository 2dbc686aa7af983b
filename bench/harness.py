"""What the benchmarks share: running zerohop, looping a clip, and reporting."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

type Json = dict[str, Any]

READY = "ready"


def execute(*command: object, environment: Mapping[str, str] | None = None) -> str:
    """Run a program and return its output. If it fails, the error holds what it said."""
    words = [str(word) for word in command]
    result = subprocess.run(
        words,
        env={**os.environ, **(environment or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        raise RuntimeError(
            f"{' '.join(words)} ended with status {result.returncode}:\n{result.stderr[-4000:]}"
        )
    return result.stdout


def torch_environment(work: Path) -> dict[str, str]:
    return {
        "YOLO_OFFLINE": "true",
        "YOLO_AUTOINSTALL": "false",
        "YOLO_CONFIG_DIR": str(work),
        "TORCHINDUCTOR_CACHE_DIR": str(work / "inductor"),
        "OMP_NUM_THREADS": str(len(os.sched_getaffinity(0))),  # Ultralytics would set 1.
    }


def run_script(work: Path, name: str, *arguments: object) -> str:
    """Run a script that imports PyTorch, in a process of its own and off the network."""
    script = Path(__file__).with_name(name)
    return execute(sys.executable, script, *arguments, environment=torch_environment(work))


class WaitingPeer:
    """One of the networks of peers.py, which gets ready at once and is timed later."""

    def __init__(self, work: Path, *arguments: object) -> None:
        self.log = work / f"peer-{id(self)}.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [sys.executable, Path(__file__).with_name("peers.py"), *map(str, arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                env=os.environ | torch_environment(work),
            )
        for line in self.process.stdout or ():
            if line.strip() == READY:
                break

    def measure(self) -> Json:
        output, _ = self.process.communicate("\n")
        if self.process.returncode != 0:
            raise RuntimeError(f"the peer failed:\n{self.log.read_text()[-4000:]}")
        figures: Json = json.loads(output.splitlines()[-1])
        return figures


@dataclass(frozen=True)
class Zerohop:
    """A build of zerohop, and the options that all of a benchmark's runs have in common."""

    build: Path
    device: str
    batch: int | None = None
    cache: Path | None = None

    @staticmethod
    def add_options(parser: argparse.ArgumentParser, device: str) -> None:
        build = Path(__file__).resolve().parents[1] / "build"
        parser.add_argument("--build", type=Path, default=build, help="holds bin/ and lib/")
        parser.add_argument("--device", default=device)
        parser.add_argument("--batch", type=int)
        parser.add_argument("--cache-dir", type=Path, help="where zerohop keeps its tuning")
        parser.add_argument("--json", type=Path, help="write the figures here too")

    @classmethod
    def from_options(cls, options: argparse.Namespace) -> Self:
        return cls(options.build.resolve(), options.device, options.batch, options.cache_dir)

    def command(self, program: str, *arguments: object) -> list[object]:
        command = [self.build / "bin" / program, *arguments, "--device", self.device]
        if self.batch:
            command += ["--batch", self.batch]
        if self.cache:
            command += ["--cache-dir", self.cache]
        return command

    def run(self, *arguments: object) -> Json:
        """Return the report of `zerohop run`."""
        with tempfile.TemporaryDirectory() as folder:
            report = Path(folder) / "report.json"
            execute(*self.command("zerohop", "run", *arguments, "--report", report))
            return read_json(report)


def loop_clip(clip: Path, frames: int, target: Path) -> Path:
    """Repeat or cut a clip to a number of frames, without encoding it again."""
    source = ["-stream_loop", -1, "-i", clip]
    execute(
        "ffmpeg", "-v", "error", "-y", *source, "-an", "-c", "copy", "-frames:v", frames, target
    )
    return target


def read_json(path: Path) -> Json:
    content: Json = json.loads(path.read_text())
    return content


def read_json_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def print_table(rows: Sequence[Sequence[object]]) -> None:
    """Print rows of equal length, the first of which is the heading."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for label, *values in cells:
        aligned = (value.rjust(width) for value, width in zip(values, widths[1:], strict=True))
        print("  ".join([label.ljust(widths[0]), *aligned]).rstrip())
    print()


def conclude(figures: Json, checks: Mapping[str, bool], json_file: Path | None) -> None:
    """Print each check's verdict, save the figures, and exit with 1 if a check failed."""
    for check, passed in checks.items():
        print("pass" if passed else "FAIL", check)
    if json_file:
        json_file.write_text(json.dumps(figures | {"checks": checks}, indent=2) + "\n")
    sys.exit(0 if all(checks.values()) else 1)
