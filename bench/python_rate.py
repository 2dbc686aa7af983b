"""A loop in Python over many tracked streams, beside the command on the same job."""

import argparse
import statistics
import tempfile
from pathlib import Path

import zerohop
from harness import Zerohop, conclude, loop_clip, print_table


def rate_in_python(videos: list[Path], model: Path, build: Zerohop) -> float:
    """Of a loop that reads what the README's does."""
    opened = zerohop.Model(model, cache_folder=build.cache or "")
    with zerohop.run(videos, opened, track=True, device=build.device, batch=build.batch) as run:
        for frame in run:
            _ = frame.boxes, frame.track_ids, frame.labels
    stats = run.stats()
    return stats.frames / stats.run_seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="from bench/make-clip")
    parser.add_argument("--model", type=Path, required=True, help="such as yolov8n.onnx")
    parser.add_argument("--streams", type=int, default=32)
    parser.add_argument("--frames", type=int, default=900, help="in each stream")
    parser.add_argument("--rounds", type=int, default=3)
    Zerohop.add_options(parser, device="cuda:0")
    options = parser.parse_args()
    build = Zerohop.from_options(options)

    rates: dict[str, list[float]] = {"command": [], "python": []}
    with tempfile.TemporaryDirectory() as work:
        videos = [loop_clip(options.clip, options.frames, Path(work) / "a.mp4")] * options.streams
        build.run(options.clip, "--model", options.model, "--max-frames", 1)
        for _ in range(options.rounds):
            report = build.run(*videos, "--model", options.model, "--track")
            rates["command"].append(report["fps"])
            rates["python"].append(rate_in_python(videos, options.model, build))

    print_table(
        [["", *(f"fps {number + 1}" for number in range(options.rounds))]]
        + [[name, *(f"{rate:.1f}" for rate in some)] for name, some in rates.items()]
    )
    share = statistics.median(rates["python"]) / statistics.median(rates["command"])
    checks = {f"Python keeps {share:.3f} of the command's rate, and must keep 0.95": share >= 0.95}
    conclude(dict(rates), checks, options.json)


if __name__ == "__main__":
    main()
