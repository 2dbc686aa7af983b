"""Check that a repeated run, and one with mapped memory, write the same JSON Lines and JPEGs."""

import argparse
import hashlib
import tempfile
from pathlib import Path

from harness import Json, Zerohop, conclude, print_table

RUNS = {"first": "discrete", "repeated": "discrete", "mapped": "mapped"}


def digests(folder: Path) -> dict[Path, bytes]:
    return {
        path.relative_to(folder): hashlib.sha256(path.read_bytes()).digest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, nargs="+")
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--max-frames", type=int, default=400)
    Zerohop.add_options(parser, device="cuda")
    options = parser.parse_args()
    zerohop = Zerohop.from_options(options)

    job = [*options.inputs, "--model", options.model, "--track", "--max-frames", options.max_frames]
    written = {}
    figures: Json = {}
    for run, memory in RUNS.items():
        with tempfile.TemporaryDirectory() as folder:
            outputs = ["-o", f"{folder}/results.jsonl", "-o", f"{folder}/frames/"]
            report = zerohop.run(*job, "--memory", memory, *outputs)
            written[run] = digests(Path(folder))
        differing = {str(path) for path, _ in written[run].items() ^ written["first"].items()}
        figures[run] = {
            "files": len(written[run]),
            "objects": report["objects"],
            "differing": sorted(differing),
        }

    rows = [["run", "files", "objects", "files that differ"]]
    checks = {"there are objects to compare": figures["first"]["objects"] > 0}
    for run, found in figures.items():
        rows.append([run, found["files"], found["objects"], str(len(found["differing"]))])
        if run != "first":
            checks[f"the {run} run writes the same bytes"] = not found["differing"]
    print_table(rows)
    conclude(figures, checks, options.json)


if __name__ == "__main__":
    main()
