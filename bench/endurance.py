"""Check that neither a longer video nor many runs in one process take more of the host."""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Json, Zerohop, conclude, execute, loop_clip, print_table

MOST_GROWTH = 1.05
FEW_RUNS = 10


@dataclass(frozen=True)
class Job:
    """Tracks a clip, and writes a video, JPEGs and JSON Lines."""

    zerohop: Zerohop
    clip: Path
    model: Path
    work: Path

    def cycles(self, frames: int, runs: int) -> list[Json]:
        """What one process holds after each of its runs."""
        video = loop_clip(self.clip, frames, self.work / "looped.mp4")
        pipeline = self.work / "pipeline.json"
        outputs = [f"--output={self.work}/{name}" for name in ("out.mp4", "out/", "out.jsonl")]
        job = [video, "--model", self.model, "--track", *outputs, "--save-pipeline", pipeline]
        # A longer file would get more decoders, each with memory of its own.
        execute(*self.zerohop.command("zerohop", "plan", *job, "--decoders", 1))
        lines = execute(self.zerohop.build / "bin/run_cycles", pipeline, runs).splitlines()
        return [json.loads(line) for line in lines]


def measure(job: Job, frames: int, run_frames: int, runs: int) -> Json:
    # Tuning takes memory of its own.
    job.cycles(1, 1)
    cycles = job.cycles(run_frames, runs)
    return {
        "short video": job.cycles(frames, 1)[0],
        "long video": job.cycles(10 * frames, 1)[0],
        "few runs": cycles[FEW_RUNS - 1],
        "many runs": cycles[-1],
    }


def judge(figures: Json) -> dict[str, bool]:
    checks = {}
    for short, long in ("short video", "long video"), ("few runs", "many runs"):
        for memory in "peak", "heap":
            key = f"{memory}_kilobytes"
            growth = figures[long][key] / figures[short][key]
            checks[f"{long} / {short}: {memory} is {growth:.3f} times"] = growth <= MOST_GROWTH
        for held in "threads", "descriptors":
            checks[f"{long}: no more {held}"] = figures[long][held] <= figures[short][held]
    return checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--frames", type=int, default=300, help="of the short video")
    parser.add_argument("--runs", type=int, default=1000, help="the short case is ten")
    parser.add_argument("--run-frames", type=int, default=8, help="in each of those runs")
    Zerohop.add_options(parser, device="auto")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as work:
        job = Job(Zerohop.from_options(options), options.clip, options.model, Path(work))
        figures = measure(job, options.frames, options.run_frames, options.runs)
    columns = ["frames", "peak_kilobytes", "heap_kilobytes", "threads", "descriptors"]
    rows = [[name, *(held[key] for key in columns)] for name, held in figures.items()]
    print_table([["", *columns], *rows])
    conclude(figures, judge(figures), options.json)


if __name__ == "__main__":
    main()
