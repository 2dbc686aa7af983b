"""Many paced streams at once, tracked: is any frame dropped, and how late are the results?"""

import argparse
import os
import re
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from harness import Json, Zerohop, conclude, print_table, read_json

MOST_P99_MS = 50
START = re.compile(rb'\{"stream":(\d+),.*?"frame":(\d+),.*?"capture_time":([\d.]+)')


@dataclass
class Seen:
    """What a reader of the results sees, with none of zerohop's own counters."""

    next_frames: dict[int, int] = field(default_factory=dict)
    gaps: int = 0
    seconds_to_start: float = 0
    # These are of the time when all streams run.
    latencies: list[float] = field(default_factory=list)
    objects: int = 0
    cores: float = 0


def processor_seconds(process: subprocess.Popen[bytes]) -> float:
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watch(process: subprocess.Popen[bytes], streams: int, seconds: float) -> Seen:
    seen, launched = Seen(), time.time()
    begun = used = 0.0
    for line in process.stdout or ():
        now = time.time()
        found = START.match(line)
        if not found:
            raise RuntimeError(f"a result has no capture time: {line[:200]!r}")
        stream, frame = int(found[1]), int(found[2])
        seen.gaps += frame - seen.next_frames.get(stream, 0)
        seen.next_frames[stream] = frame + 1
        if begun:
            seen.latencies.append(now - float(found[3]))
            seen.objects += line.count(b'"box"')
        elif len(seen.next_frames) == streams:
            begun, used = now, processor_seconds(process)
            seen.seconds_to_start = now - launched
        if begun and now > begun + seconds:
            seen.cores = (processor_seconds(process) - used) / seconds
            return seen
    raise RuntimeError("the run ended early")


def measure(zerohop: Zerohop, options: argparse.Namespace, report_file: Path) -> Json:
    job = [*[options.clip] * options.streams, "--realtime", "--loop", "--model", options.model]
    command = zerohop.command("zerohop", "run", *job, "--track", "-o", "-", "--report", report_file)
    with subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE) as process:
        try:
            seen = watch(process, options.streams, options.seconds)
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()
    report = read_json(report_file)
    milliseconds = 1000 * np.percentile(seen.latencies, [50, 99, 99.9, 100])
    return {
        "fps": len(seen.latencies) / options.seconds,
        "objects_per_frame": seen.objects / len(seen.latencies),
        "dropped": max(seen.gaps, report["dropped_frames"]),
        **dict(zip(["p50_ms", "p99_ms", "p99.9_ms", "max_ms"], milliseconds.tolist(), strict=True)),
        "own_p99_ms_with_start": report["latency_ms"]["p99"],
        "host_cores": seen.cores,
        "seconds_to_start": seen.seconds_to_start,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="from bench/make-clip, with 1080p camera")
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--streams", type=int, default=120)
    parser.add_argument("--seconds", type=float, default=180, help="once all are running")
    Zerohop.add_options(parser, device="cuda:0")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Zerohop.from_options(options), options, Path(folder) / "report.json")
    print_table([["", ""], *([name, f"{value:.1f}"] for name, value in figures.items())])
    checks = {
        "no frame is dropped": figures["dropped"] == 0,
        f"p99 is under {MOST_P99_MS} ms": figures["p99_ms"] < MOST_P99_MS,
    }
    conclude(figures, checks, options.json)


if __name__ == "__main__":
    main()
