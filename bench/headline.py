"""YOLOv8m on eight 1440p streams with tracking and JPEG output, beside its peers, in one run."""

import argparse
import json
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from frames import network_input, write_jpegs
from harness import (
    Json,
    Zerohop,
    conclude,
    execute,
    loop_clip,
    print_table,
    read_json,
    read_json_lines,
    run_script,
)
from watching import steady_figures, watch

RAM_DISK = Path("/dev/shm")
JPEG_BYTES_AT_MOST = 1_000_000


class Benchmark:
    """The files that the parts share, and a method for each part."""

    def __init__(self, options: argparse.Namespace, work: Path) -> None:
        self.options = options
        self.zerohop = Zerohop.from_options(options)
        self.work = work
        name = options.weights.stem if options.weights else f"{options.architecture}_stand_in"
        self.checkpoint = work / f"{name}_{options.size}.pt"
        self.model = self.checkpoint.with_suffix(".onnx")
        self.pixels = work / "frames.f32"
        self.video = work / "looped.mp4"

    def prepare(self) -> None:
        options = self.options
        loop_clip(options.clip, options.frames, self.video)
        network_input(options.clip, options.batch, options.size, options.size).tofile(self.pixels)
        if not self.model.exists():
            if options.weights:
                shutil.copy(options.weights, self.checkpoint)
            design = ["--architecture", options.architecture, "--size", options.size]
            run_script(self.work, "stand_in.py", self.checkpoint, "--clip", options.clip, *design)

    def peer(self, name: str, source: Path) -> Json:
        options = self.options
        settings = ["--device", options.device, "--size", options.size, "--batch", options.batch]
        output = run_script(
            self.work,
            "peers.py",
            name,
            self.checkpoint,
            source,
            *settings,
            "--seconds",
            options.seconds,
        )
        figures: Json = json.loads(output.splitlines()[-1])
        return figures

    def track(self) -> Json:
        return self.peer("track", self.video)

    def compiled(self) -> Json:
        return self.peer("compiled", self.pixels)

    def network(self) -> Json:
        settings = ["--size", self.options.size, "--seconds", self.options.seconds]
        command = self.zerohop.command("network_rate", self.model, "--input", self.pixels)
        figures: Json = json.loads(execute(*command, *settings))
        return figures

    def jpeg(self) -> Json:
        picture = self.work / "still/000000.jpg"
        if not picture.exists():
            write_jpegs(self.options.clip, 1, picture.parent)
        program = self.zerohop.build / "bin/jpeg_rate"
        figures: Json = json.loads(
            execute(program, picture, "--device", self.options.device, "--seconds", 1)
        )
        return figures

    def job(self) -> Json:
        return self.run_job(self.video)

    def folders(self) -> Json:
        stills = self.work / "stills"
        if not stills.exists():
            write_jpegs(self.options.clip, self.options.frames, stills)
        return self.run_job(stills)

    def run_job(self, source: Path) -> Json:
        room = self.options.streams * self.options.frames * JPEG_BYTES_AT_MOST
        in_ram = RAM_DISK.is_dir() and shutil.disk_usage(RAM_DISK).free > room
        with tempfile.TemporaryDirectory(dir=RAM_DISK if in_ram else None) as name:
            folder = Path(name)
            streams = [folder / f"camera{n}{source.suffix}" for n in range(self.options.streams)]
            for stream in streams:
                stream.symlink_to(source)
            results, report = folder / "results.jsonl", folder / "report.json"
            outputs = ["-o", f"{folder}/frames/", "-o", results, "--report", report]
            job = ["run", *streams, "--model", self.model, "--track", *outputs]
            figures = steady_figures(watch(self.zerohop.command("zerohop", *job), results), results)

            pictures = sorted((folder / "frames").rglob("*.jpg"))
            shutil.copy(pictures[len(pictures) // 3], self.work / "sample.jpg")
            lines = read_json_lines(results)
            seen = [item for line in lines for item in line["objects"] if not item.get("predicted")]
            return figures | {
                "report": read_json(report),
                "objects_per_frame": len(seen) / len(lines),
                "jpeg_files": len(pictures),
                "jpeg_bytes": sum(picture.stat().st_size for picture in pictures),
                "jpegs_in_ram": in_ram,
            }


PARTS: dict[str, tuple[str, Callable[[Benchmark], Json]]] = {
    "network": ("zerohop, network alone", Benchmark.network),
    "jpeg": ("zerohop, JPEG encoder alone", Benchmark.jpeg),
    "job": ("zerohop, end to end", Benchmark.job),
    "folders": ("zerohop, end to end from JPEGs", Benchmark.folders),
    "compiled": ("torch.compile, network alone", Benchmark.compiled),
    "track": ("Ultralytics track", Benchmark.track),
}


def measure(benchmark: Benchmark, parts: list[str]) -> dict[str, Json]:
    """Run the parts one at a time. One that fails is left out, and the others go on."""
    results = {}
    for part in parts:
        start = time.perf_counter()
        try:
            results[part] = PARTS[part][1](benchmark)
        except RuntimeError as error:
            print(f"{part}: {error}", flush=True)
        else:
            seconds = time.perf_counter() - start
            print(f"{part}: {results[part]['fps']:.1f} fps ({seconds:.0f} s)", flush=True)
    return results


def judge(results: dict[str, Json], options: argparse.Namespace) -> dict[str, bool]:
    checks = {"every part ran": set(results) == set(options.parts)}
    for part in sorted(results.keys() & {"job", "folders"}):
        job = results[part]
        frames = options.streams * options.frames
        checks[f"{part}: a JPEG for every frame"] = (
            job["jpeg_files"] == job["report"]["frames"] == frames
        )
        checks[f"{part}: 20 or more objects a frame"] = job["objects_per_frame"] >= 20
        checks[f"{part}: 1,000 fps end to end"] = job["fps"] >= 1000
        if results.keys() >= {"network", "jpeg"}:
            share = job["fps"] * (1 / results["network"]["fps"] + 1 / results["jpeg"]["fps"])
            checks[f"{part} / (network and JPEG) is {share:.2f}, and must reach 0.9"] = share >= 0.9
    for ours, peer, factor in (("job", "track", 10), ("network", "compiled", 1)):
        if ours in results and peer in results:
            ratio = results[ours]["fps"] / results[peer]["fps"]
            checks[f"{ours} / {peer} is {ratio:.2f}, and must reach {factor}"] = ratio >= factor
    return checks


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="from bench/make-clip")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--weights", type=Path, help="a .pt file to use instead of the stand-in")
    parser.add_argument("--architecture", default="yolov8m", help="of the stand-in")
    parser.add_argument("--size", type=int, default=1024)
    parser.add_argument("--streams", type=int, default=8)
    parser.add_argument("--frames", type=int, default=900, help="in each stream")
    parser.add_argument("--seconds", type=float, default=3, help="for each part but the job")
    parser.add_argument("--work", type=Path, help="keep the model and compiled kernels here")
    parser.add_argument("--prepare", action="store_true", help="only fill --work, for a later run")
    Zerohop.add_options(parser, device="cuda:0")
    parser.set_defaults(batch=16)
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        benchmark = Benchmark(options, work)
        benchmark.prepare()
        if options.prepare:
            if "compiled" in options.parts:
                benchmark.compiled()
            return
        results = measure(benchmark, options.parts)

    columns = {
        "fps": "fps",
        "whole_process_fps": "with start-up",
        "first_result_seconds": "first result, s",
        "objects_per_frame": "objects a frame",
    }
    rows = [["", *columns.values()]]
    for part, figures in results.items():
        cells = [f"{figures[key]:.1f}" if key in figures else "" for key in columns]
        rows.append([PARTS[part][0], *cells])
    print()
    print_table(rows)
    settings = {name: getattr(options, name) for name in ("size", "batch", "streams", "frames")}
    summary = {"model": benchmark.model.name, **settings, **results}
    conclude(summary, judge(results, options), options.json)


if __name__ == "__main__":
    main()
