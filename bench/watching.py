"""Time a job from outside, by watching its results grow."""

import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Json

POLL_SECONDS = 0.01


@dataclass(frozen=True)
class Moment:
    """When a job's output was first seen at a size."""

    seconds: float
    cpu_seconds: float
    size: int


def cpu_seconds_of(process: int) -> float:
    fields = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watch(command: Sequence[object], output: Path) -> list[Moment]:
    """Run a command, and note each time that its output grows."""
    output.unlink(missing_ok=True)
    moments = [Moment(0, 0, 0)]
    start = time.perf_counter()
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+") as log, subprocess.Popen(words, stderr=log) as process:
        while process.poll() is None:
            time.sleep(POLL_SECONDS)
            size = output.stat().st_size if output.exists() else 0
            if size > moments[-1].size:
                seconds = time.perf_counter() - start
                moments.append(Moment(seconds, cpu_seconds_of(process.pid), size))
        if process.returncode != 0:
            log.seek(0)
            raise RuntimeError(f"{' '.join(words)} failed:\n{log.read()[-4000:]}")
    return moments[1:]


def steady_figures(moments: Sequence[Moment], output: Path) -> Json:
    """Over the last three quarters of the results, by when every decoder is open."""
    text = output.read_bytes()
    first = next(moment for moment in moments if moment.size >= len(text) / 4)
    last = moments[-1]
    if last is first:
        raise RuntimeError("the job was too short to time: give it more frames")
    seconds = last.seconds - first.seconds
    return {
        "fps": text.count(b"\n", first.size, last.size) / seconds,
        "host_cores": (last.cpu_seconds - first.cpu_seconds) / seconds,
        "first_result_seconds": moments[0].seconds,
        "whole_process_fps": text.count(b"\n") / last.seconds,
        "objects_per_frame": text.count(b'"box"') / text.count(b"\n"),
    }
