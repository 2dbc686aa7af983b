"""A small detector on many streams and on one long file, tracked, each beside bare decoding."""

import argparse
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import Json, Zerohop, conclude, execute, loop_clip, print_table, read_json
from watching import steady_figures, watch


class Benchmark:
    """The runs on one clip. Each adds to the figures and the checks."""

    def __init__(self, options: argparse.Namespace, clip: Path, work: Path) -> None:
        self.options = options
        self.zerohop = Zerohop.from_options(options)
        self.clip = clip
        self.work = work
        self.figures: Json = {}
        self.checks: dict[str, bool] = {}

    def bare(self, threads: int) -> Json:
        options = self.options
        command = [self.zerohop.build / "bin/decode_rate", self.clip, "--threads", threads]
        index = options.device.partition(":")[2] or 0
        place = ["--software"] if options.device == "cpu" else ["--gpu", index]
        figures: Json = json.loads(execute(*command, *place, "--seconds", options.seconds))
        self.figures[f"bare decoding on {threads}"] = figures
        return figures

    def arguments(self, *inputs: object) -> list[object]:
        size = ["--size", self.options.size] if self.options.size else []
        return [*inputs, "--model", self.options.model, *size, "--track"]

    def job(self, name: str, videos: Sequence[Path], *extra: object) -> Json:
        output, report = self.work / f"{name}.jsonl", self.work / "report.json"
        arguments = [*self.arguments(*videos), *extra, "-o", output, "--report", report]
        moments = watch(self.zerohop.command("zerohop", "run", *arguments), output)
        figures = steady_figures(moments, output)
        figures |= {"output": output.name, "report": read_json(report)}
        self.figures[name] = figures
        return figures

    def require(self, what: str, value: float, least: float = 0, most: float | None = None) -> None:
        limit = f"reach {least}" if most is None else f"not pass {most}"
        passed = value >= least if most is None else value <= most
        self.checks[f"{what} is {value:.2f}, and must {limit}"] = passed

    def fill_tuning_cache(self) -> None:
        self.zerohop.run(*self.arguments(self.clip), "--max-frames", 1)

    def streams(self) -> None:
        options = self.options
        video = loop_clip(self.clip, options.frames, self.work / "looped.mp4")
        cameras = [self.work / f"camera{index}.mp4" for index in range(options.streams)]
        for camera in cameras:
            camera.symlink_to(video)
        name = f"{options.streams} streams"
        bare = self.bare(options.streams)
        job = self.job(name, cameras)

        frames = options.streams * options.frames
        self.checks[f"{name}: a result for every frame"] = job["report"]["frames"] == frames
        self.require(f"{name}: the share of bare decoding", job["fps"] / bare["fps"], least=0.9)
        self.require(f"{name}: further cores", job["host_cores"] - bare["host_cores"], most=2)
        self.require(f"{name}: seconds to the first result", job["first_result_seconds"], most=2)

    def long_file(self) -> None:
        options = self.options
        video = loop_clip(self.clip, options.long_frames, self.work / "long.mp4")
        # The ceiling is the card's, which takes more threads than it has units to reach.
        ceiling = self.figures.get(f"bare decoding on {options.streams}") or self.bare(
            options.streams
        )
        alone = self.bare(1)
        cut = self.job("one file, cut", [video])
        whole = self.job(
            "one file, whole", [video], "--decoders", 1, "--max-frames", options.frames * 3
        )

        choices = cut["report"]["choices"]
        pieces = [int(item["choice"]) for item in choices if item["subject"].startswith("pieces ")]
        self.checks[f"one file: it was cut, into {sum(pieces)} pieces"] = sum(pieces) > 1
        self.checks["one file: a result for every frame"] = (
            cut["report"]["frames"] == options.long_frames
        )
        start = (self.work / whole["output"]).read_bytes()
        self.checks["one file: cut and whole start with the same bytes"] = (
            (self.work / cut["output"]).read_bytes().startswith(start)
        )
        self.require("one file: the share of bare decoding", cut["fps"] / ceiling["fps"], least=0.8)
        self.require("one file: the gain on one bare decoder", cut["fps"] / alone["fps"], least=5)
        self.require("one file: seconds to the first result", cut["first_result_seconds"], most=2)

    def print(self) -> None:
        columns = {
            "fps": "fps",
            "whole_process_fps": "with start-up",
            "host_cores": "host cores",
            "first_result_seconds": "first result, s",
            "objects_per_frame": "objects a frame",
        }
        rows = [[self.clip.name, *columns.values()]]
        for name, figures in self.figures.items():
            rows.append(
                [name, *(f"{figures[key]:.2f}" if key in figures else "" for key in columns)]
            )
        print_table(rows)


PARTS = {"streams": Benchmark.streams, "file": Benchmark.long_file}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, nargs="+", help="from bench/make-clip, one a codec")
    parser.add_argument("--model", type=Path, required=True, help="such as yolov8n.onnx")
    parser.add_argument("--size", help="of the network's input, if not the model's own")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--streams", type=int, default=32)
    parser.add_argument("--frames", type=int, default=900, help="in each stream")
    parser.add_argument("--long-frames", type=int, default=27000, help="in the long file")
    parser.add_argument("--seconds", type=float, default=3, help="for each run of bare decoding")
    Zerohop.add_options(parser, device="cuda:0")
    parser.set_defaults(batch=32)
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    figures: Json = {}
    checks: dict[str, bool] = {}
    for clip in options.clips:
        with tempfile.TemporaryDirectory() as work:
            benchmark = Benchmark(options, clip, Path(work))
            benchmark.fill_tuning_cache()
            for part in options.parts:
                try:
                    PARTS[part](benchmark)
                except RuntimeError as error:
                    print(f"{part}: {error}")
                    benchmark.checks[f"the part '{part}' ran"] = False
        benchmark.print()
        figures[clip.name] = benchmark.figures
        checks |= {f"{clip.name}, {check}": passed for check, passed in benchmark.checks.items()}
    conclude(figures, checks, options.json)


if __name__ == "__main__":
    main()
