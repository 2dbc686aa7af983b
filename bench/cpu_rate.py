"""A tracked job on the CPU, beside Ultralytics' `track` on its ONNX and OpenVINO exports."""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Json, Zerohop, conclude, execute, print_table, read_json_lines

OURS = "zerohop"
SAME_FILE = "Ultralytics, ONNX"
OWN_EXPORT = "Ultralytics, OpenVINO"
REQUIRED_RATIOS = {SAME_FILE: 2.0, OWN_EXPORT: 1.2}
FEWEST_OBJECTS = 20
OPENVINO_BATCHES = (1, 4)


@dataclass(frozen=True)
class Contest:
    zerohop: Zerohop
    weights: Path
    clip: Path
    width: int
    height: int
    folder: Path

    def peer(self, name: str, model: Path, source: Path, batch: int) -> Json:
        size = ["--size", self.width, "--height", self.height, "--batch", batch]
        script = Path(__file__).with_name("peers.py")
        output = execute(
            *(sys.executable, script, name, model, source),
            *("--device", "cpu", *size, "--seconds", "inf"),
            environment={"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"},
        )
        figures: Json = json.loads(output.splitlines()[-1])
        return figures

    def export(self, kind: str, batch: int) -> Path:
        copy = Path(shutil.copy(self.weights, self.folder / f"batch{batch}.pt"))
        return Path(self.peer(f"export-{kind}", copy, self.clip, batch)["path"])

    def track(self, exports: dict[int, Path]) -> Json:
        """The best of the exports, which are given by their batch."""
        runs = [self.peer("track", model, self.clip, batch) for batch, model in exports.items()]
        return max(runs, key=lambda run: run["fps"])

    def job(self, model: Path, *options: str) -> Json:
        results = self.folder / "results.jsonl"
        report = self.zerohop.run(self.clip, "--model", model, "--track", "-o", results, *options)
        counts = [len(frame["objects"]) for frame in read_json_lines(results)]
        (backend,) = (choice for choice in report["choices"] if choice["subject"] == "backend")
        return {
            "fps": report["fps"],
            "objects_per_frame": statistics.mean(counts),
            "version": backend["detail"],
        }

    def has_bf16(self) -> bool:
        doctor = json.loads(execute(self.zerohop.build / "bin/zerohop", "doctor", "--json"))
        return "BF16" in doctor["backends"]["openvino-cpu"]["detail"]

    def entrants(self) -> dict[str, Callable[[], Json]]:
        onnx = self.export("onnx", 1)
        openvino = {batch: self.export("openvino", batch) for batch in OPENVINO_BATCHES}
        entrants: dict[str, Callable[[], Json]] = {
            SAME_FILE: partial(self.track, {1: onnx}),
            OWN_EXPORT: partial(self.track, openvino),
            OURS: partial(self.job, onnx),
            "zerohop, ONNX Runtime": partial(self.job, onnx, "--backend", "onnxruntime"),
        }
        if self.has_bf16():
            entrants["zerohop, FP32"] = partial(self.job, onnx, "--precision", "fp32")
        return entrants


def report(runs: dict[str, list[Json]], json_file: Path | None) -> None:
    rates = {name: [run["fps"] for run in rounds] for name, rounds in runs.items()}
    medians = {name: statistics.median(values) for name, values in rates.items()}
    rows = [["", "median fps", "range", "objects a frame", "/ ONNX", "/ OpenVINO"]]
    for name, values in rates.items():
        spread = f"{min(values):.1f} to {max(values):.1f}"
        objects = f"{runs[name][0]['objects_per_frame']:.1f}"
        ratios = [f"{medians[name] / medians[peer]:.2f}" for peer in REQUIRED_RATIOS]
        rows.append([name, f"{medians[name]:.1f}", spread, objects, *ratios])
    print_table(rows)

    checks = {
        f"{ratio} times {peer}": medians[OURS] >= ratio * medians[peer]
        for peer, ratio in REQUIRED_RATIOS.items()
    }
    checks[f"{FEWEST_OBJECTS} objects a frame"] = all(
        rounds[0]["objects_per_frame"] >= FEWEST_OBJECTS for rounds in runs.values()
    )
    conclude({"runs": runs}, checks, json_file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="from bench/make-clip, at 1080p")
    parser.add_argument("--weights", type=Path, required=True, help="an Ultralytics checkpoint")
    parser.add_argument("--size", default="640x640", help="the network's input, for all alike")
    parser.add_argument("--rounds", type=int, default=3)
    Zerohop.add_options(parser, device="cpu")
    options = parser.parse_args()
    width, height = map(int, options.size.split("x"))

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        zerohop = Zerohop.from_options(options)
        entrants = Contest(zerohop, options.weights, options.clip, width, height, folder).entrants()
        runs: dict[str, list[Json]] = {entrant: [] for entrant in entrants}
        for _ in range(options.rounds):  # Taking turns spreads a noisy machine's drift over all.
            for entrant, measure in entrants.items():
                runs[entrant].append(measure())
    report(runs, options.json)


if __name__ == "__main__":
    main()
