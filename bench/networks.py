"""Networks alone on a GPU, each beside its peer, with the same weights and frames."""

import argparse
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from frames import network_input
from harness import Json, WaitingPeer, Zerohop, conclude, execute, print_table, run_script

CALIBRATION_FRAMES = 2
PEERS = {"compiled": "torch.compile", "graphed": "PyTorch", "fp16": "zerohop, FP16"}


@dataclass(frozen=True)
class Work:
    architecture: str
    size: int
    batch: int
    peer: str
    required_ratio: float
    maker: str = "stand_in.py"

    @property
    def is_int8(self) -> bool:
        return self.peer == "fp16"


WORKS = {
    "yolov8m": Work("yolov8m", 1024, 16, "compiled", 1.5),
    "yolov8n": Work("yolov8n", 640, 32, "compiled", 1.5),
    "yolo11m": Work("yolo11m", 640, 32, "compiled", 1.2),
    "yolox_s": Work("yolox_s", 640, 32, "compiled", 1.2, "plain_stand_in.py"),
    "resnet50": Work("resnet50", 224, 128, "compiled", 1.2, "plain_stand_in.py"),
    "latency": Work("yolov8m", 1024, 1, "graphed", 2),
    "int8": Work("yolov8m", 1024, 16, "fp16", 1.3),
}
FAMILIES = {
    name: Work(name, size, batch, "compiled", 1, "family_stand_in.py")
    for name, size, batch in [
        ("yolov5n", 640, 32),
        ("yolo26n", 640, 32),
        ("yolov8n-seg", 640, 32),
        ("yolov8n-pose", 640, 32),
        ("yolov8n-obb", 640, 32),
        ("ssd300", 300, 32),
        ("ssdlite", 320, 64),
        ("detr", 640, 16),
        ("rtdetr", 640, 16),
        ("superpoint", 512, 16),
        ("vit", 224, 64),
        ("dinov2", 224, 64),
        ("lraspp", 512, 32),
    ]
}


class Contest:
    """One row of the table, and its files."""

    def __init__(self, name: str, options: argparse.Namespace, folder: Path) -> None:
        work = (WORKS | FAMILIES)[name]
        self.work = replace(work, size=options.size or work.size, batch=options.batch or work.batch)
        self.options = options
        self.folder = folder
        self.zerohop = replace(Zerohop.from_options(options), batch=self.work.batch)
        stem = folder / f"{work.architecture}_stand_in_{self.work.size}"
        self.checkpoint = stem.with_suffix(".pt" if work.maker == "stand_in.py" else ".module")
        self.model = stem.with_suffix(".onnx")
        self.quantized = stem.with_suffix(".int8.onnx")
        self.pixels = folder / f"{name}.f32"
        self.waiting_peer: WaitingPeer | None = None

    def make_model(self) -> None:
        if not self.model.exists():
            design = ["--architecture", self.work.architecture, "--size", self.work.size]
            source = ["--clip", self.options.clip]
            run_script(self.folder, self.work.maker, self.checkpoint, *source, *design)

    def make_inputs(self) -> None:
        clip, size = self.options.clip, self.work.size
        network_input(clip, min(self.work.batch, 32), size, size).tofile(self.pixels)
        if self.work.is_int8 and not self.quantized.exists():
            program = self.zerohop.build / "bin/zerohop"
            # What the search would make of a stand-in's weights means nothing.
            calibration = [clip, "--frames", CALIBRATION_FRAMES, "--no-search"]
            execute(program, "quantize", self.model, *calibration, "-o", self.quantized)

    def rate_of(self, model: Path) -> Json:
        command = self.zerohop.command("network_rate", model, "--input", self.pixels)
        settings = ["--size", self.work.size, "--seconds", self.options.seconds, "--steps"]
        trials = ["--trials"] if self.options.trials else []
        figures: Json = json.loads(execute(*command, *settings, *trials))
        return figures

    def ours(self) -> Json:
        return self.rate_of(self.quantized if self.work.is_int8 else self.model)

    def start_peer(self) -> None:
        if not self.work.is_int8:
            self.waiting_peer = WaitingPeer(
                *(self.folder, self.work.peer, self.checkpoint, self.pixels),
                *("--device", self.options.device, "--seconds", self.options.seconds),
                *("--size", self.work.size, "--batch", self.work.batch),
            )

    def peer(self) -> Json:
        return self.waiting_peer.measure() if self.waiting_peer else self.rate_of(self.model)


def prepare(contests: list[Contest], starts_peers: bool) -> None:
    """Do side by side all that is not timed."""

    def finish(contest: Contest) -> None:
        contest.make_inputs()
        if starts_peers:
            contest.start_peer()

    with ThreadPoolExecutor() as pool:
        list(pool.map(Contest.make_model, {each.model: each for each in contests}.values()))
        list(pool.map(finish, contests))


def measure(contests: dict[str, Contest]) -> dict[str, Json]:
    """One at a time. One that fails is left out, and the others go on."""
    results = {}
    for name, contest in contests.items():
        try:
            results[name] = {"zerohop": contest.ours(), "peer": contest.peer()}
            rates = (f"{who} {figures['fps']:.0f} fps" for who, figures in results[name].items())
            print(f"{name}: {', '.join(rates)}", flush=True)
        except RuntimeError as error:
            print(f"{name}: {error}", flush=True)
    return results


def report(contests: dict[str, Contest], results: dict[str, Json], json_file: Path | None) -> None:
    rows = [["", "size", "batch", "fps", "ms a batch", "peer", "peer's fps", "ratio"]]
    checks = {"every network ran": set(results) == set(contests)}
    for name, figures in results.items():
        work = contests[name].work
        ours, theirs = figures["zerohop"], figures["peer"]
        ratio = ours["fps"] / theirs["fps"]
        rates = [f"{ours['fps']:.0f}", f"{ours['ms_per_batch']:.2f}"]
        peer = [PEERS[work.peer], f"{theirs['fps']:.0f}", f"{ratio:.2f}"]
        rows.append([name, str(work.size), str(work.batch), *rates, *peer])
        checks[f"{name} reaches {work.required_ratio} times its peer"] = (
            ratio >= work.required_ratio
        )
    print_table(rows)
    conclude(results, checks, json_file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="from bench/make-clip")
    parser.add_argument("--only", nargs="+", choices=WORKS | FAMILIES, default=list(WORKS))
    parser.add_argument(
        "--families",
        action="store_const",
        dest="only",
        const=list(FAMILIES),
        help="one network of each other family",
    )
    parser.add_argument("--size", type=int, help="for every network, in place of its own")
    parser.add_argument("--seconds", type=float, default=2, help="for each measurement")
    parser.add_argument("--trials", action="store_true", help="save every kernel's time as well")
    parser.add_argument("--work", type=Path, help="keep the models and compiled kernels here")
    parser.add_argument("--prepare", action="store_true", help="only fill --work, for a later run")
    Zerohop.add_options(parser, device="cuda:0")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.work or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        contests = {name: Contest(name, options, folder) for name in options.only}
        prepare(list(contests.values()), starts_peers=not options.prepare)
        if not options.prepare:
            report(contests, measure(contests), options.json)


if __name__ == "__main__":
    main()
