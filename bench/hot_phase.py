"""Audit the hot phase from outside zerohop's own counters, with the libraries of bench/audit/.

Start-up and shut-down cost the same in a run of N frames as in one of 2N, so the difference between
the two is what N frames of steady video cost.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import (
    Json,
    Zerohop,
    conclude,
    execute,
    loop_clip,
    print_table,
    read_json,
    read_json_lines,
)

# Compressed frames and results stay under this share of a raw frame's size.
PIXEL_SHARE = 0.25
OUTPUTS = {"JSON Lines": False, "JPEGs": True}


def heap_counter(build: Path, result: Path) -> dict[str, str]:
    """The environment in which a program writes its heap allocations, by caller, to a file."""
    return {"LD_PRELOAD": str(build / "lib/libaudit_heap.so"), "AUDIT_HEAP_JSON": str(result)}


def cuda_counter(build: Path, result: Path) -> dict[str, str]:
    """The environment in which a program writes its CUDA allocations and copies to a file."""
    library = build / "lib/libaudit_cuda.so"
    if not library.exists():
        raise FileNotFoundError(f"{library} is built only where CMake finds CUPTI")
    return {"CUDA_INJECTION64_PATH": str(library), "AUDIT_CUDA_JSON": str(result)}


def own_allocations(heap: Counter[str]) -> int:
    return sum(n for caller, n in heap.items() if caller.removeprefix("lib").startswith("zerohop"))


@dataclass(frozen=True)
class Counts:
    """What one run did."""

    frames: int
    raw_frame_bytes: int
    heap: Counter[str]
    cuda: Counter[str]


def count(zerohop: Zerohop, job: Sequence[object], jpegs: bool) -> Counts:
    on_gpu = zerohop.device != "cpu"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = heap_counter(zerohop.build, folder / "heap.json")
        if on_gpu:
            environment |= cuda_counter(zerohop.build, folder / "cuda.json")
        outputs = ["-o", folder / "results.jsonl", *(["-o", f"{folder}/frames/"] if jpegs else [])]
        # With no report: its length, and so how often it grows, depends on the digits of its times.
        execute(*zerohop.command("zerohop", "run", *job, *outputs), environment=environment)

        lines = read_json_lines(folder / "results.jsonl")
        return Counts(
            frames=len(lines),
            raw_frame_bytes=lines[0]["width"] * lines[0]["height"] * 3 // 2,
            heap=Counter(read_json(folder / "heap.json")),
            cuda=Counter(read_json(folder / "cuda.json") if on_gpu else {}),
        )


def print_difference(title: str, short: Counts, long: Counts) -> None:
    rows: list[list[object]] = [
        [title, f"{short.frames} frames", f"{long.frames} frames", "each further frame"]
    ]
    measures = [(name, short.cuda[name], long.cuda[name]) for name in long.cuda]
    measures.append(("heap: zerohop, all", own_allocations(short.heap), own_allocations(long.heap)))
    for caller in sorted(long.heap - short.heap):
        measures.append((f"heap: {caller}", short.heap[caller], long.heap[caller]))
    for name, few, many in measures:
        rows.append([name, few, many, f"{(many - few) / (long.frames - short.frames):,.2f}"])
    print_table(rows)


def judge(short: Counts, long: Counts) -> dict[str, bool]:
    checks = {
        "no heap allocation of our own": (
            0 < own_allocations(long.heap) <= own_allocations(short.heap)
        )
    }
    if long.cuda:
        limit = PIXEL_SHARE * long.raw_frame_bytes * (long.frames - short.frames)
        for name in ("device_allocations", "pinned_allocations"):
            checks[f"no {name.replace('_', ' ')}"] = 0 < long.cuda[name] <= short.cuda[name]
        for name in ("bytes_to_device", "bytes_to_host"):
            checks[f"no raw pixels among the {name.replace('_', ' ')}"] = (
                long.cuda[name] - short.cuda[name] < limit
            )
        checks["no record was lost"] = short.cuda["lost_records"] + long.cuda["lost_records"] == 0
    return checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--frames", type=int, default=300, help="N: a multiple of the clip's")
    Zerohop.add_options(parser, device="cuda")
    options = parser.parse_args()
    zerohop = Zerohop.from_options(options)

    figures: Json = {}
    checks: dict[str, bool] = {}
    with tempfile.TemporaryDirectory() as folder:
        # CUPTI sees copies, but not what a kernel reads or writes through mapped memory.
        job = ["--model", options.model, "--track", "--memory", "discrete"]
        # Left to itself, the longer clip would get more decoders, and each allocates as it opens.
        job += ["--decoders", 2]
        clips = [
            loop_clip(options.clip, n * options.frames, Path(folder, f"{n}.mp4")) for n in (1, 2)
        ]
        zerohop.run(clips[0], *job, "--max-frames", 1)  # Fills the tuning cache.

        for output, jpegs in OUTPUTS.items():
            short, long = (count(zerohop, [clip, *job], jpegs) for clip in clips)
            print_difference(output, short, long)
            figures[output] = [vars(short), vars(long)]
            checks |= {f"{output}: {check}": passed for check, passed in judge(short, long).items()}
        print(f"A raw frame is {short.raw_frame_bytes:,} bytes.\n")

        if short.cuda:
            control = count(zerohop, [clips[0], *job, "--decode", "software"], jpegs=False)
            uploaded = control.cuda["bytes_to_device"] - short.cuda["bytes_to_device"]
            figures["software decoding"] = vars(control)
            checks["control: the raw frames of a software decoder are seen"] = (
                uploaded > 0.9 * control.frames * control.raw_frame_bytes
            )
    conclude(figures, checks, options.json)


if __name__ == "__main__":
    main()
