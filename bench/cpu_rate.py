"""The whole job on the CPU, beside ONNX Runtime's rate for the same network and nothing else."""

import argparse
import os
import statistics
import tempfile
import time
from pathlib import Path

import onnxruntime

from frames import network_input
from harness import Zerohop, conclude, print_table

REQUIRED_SHARE = 0.85
BARE = "ONNX Runtime alone"
JOBS = {"JSON Lines": ["results.jsonl"], "JSON Lines and MP4": ["results.jsonl", "annotated.mp4"]}


def bare_rate(model: Path, video: Path, threads: int, seconds: float) -> float:
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])
    (image,) = session.get_inputs()
    if not all(isinstance(extent, int) for extent in image.shape):
        raise ValueError(f"{model} must have a fixed input shape, but has {image.shape}")
    batch, _, height, width = image.shape
    feed = {image.name: network_input(video, batch, width, height)}

    for _ in range(3):
        session.run(None, feed)
    frames = 0
    start = time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        session.run(None, feed)
        frames += batch
    return frames / elapsed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--max-frames", type=int, default=150)
    parser.add_argument("--seconds", type=float, default=5, help="for each bare measurement")
    parser.add_argument("--rounds", type=int, default=3)
    Zerohop.add_options(parser, device="cpu")
    options = parser.parse_args()
    zerohop = Zerohop.from_options(options)

    job = [options.video, "--model", options.model, "--track", "--max-frames", options.max_frames]
    # ONNX Runtime gets the better of its own choice (0) and a thread for every processor.
    thread_counts = (0, len(os.sched_getaffinity(0)))
    rates: dict[str, list[float]] = {name: [] for name in (BARE, *JOBS)}
    for _ in range(options.rounds):  # Taking turns spreads a noisy machine's drift over all.
        rates[BARE].append(
            max(bare_rate(options.model, options.video, n, options.seconds) for n in thread_counts)
        )
        for name, files in JOBS.items():
            with tempfile.TemporaryDirectory() as folder:
                outputs = [word for file in files for word in ("-o", Path(folder, file))]
                rates[name].append(zerohop.run(*job, *outputs)["fps"])

    medians = {name: statistics.median(values) for name, values in rates.items()}
    shares = {name: median / medians[BARE] for name, median in medians.items()}
    rows = [["", "median fps", "range", "share"]]
    for name, values in rates.items():
        spread = f"{min(values):.1f} to {max(values):.1f}"
        rows.append([name, f"{medians[name]:.1f}", spread, f"{shares[name]:.0%}"])
    print_table(rows)
    checks = {
        f"{name}: {REQUIRED_SHARE:.0%} of the bare rate": shares[name] >= REQUIRED_SHARE
        for name in JOBS
    }
    conclude({"onnxruntime": onnxruntime.__version__, "fps": rates}, checks, options.json)


if __name__ == "__main__":
    main()
