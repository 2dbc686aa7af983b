"""Run a stock export of each model family beside its own framework, on a folder of images."""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

import cv2
import torch

import specimens_transformers
import specimens_ultralytics
import specimens_vision
from agreement import REQUIRED_SHARE
from differences import measure
from frames import read_resized
from harness import Json, Zerohop, conclude, execute, print_table, read_json_lines
from specimen import Setting, Specimen

MAKERS = specimens_ultralytics.MAKERS | specimens_vision.MAKERS | specimens_transformers.MAKERS


def at_input_size(images: list[Path], model: Path, zerohop: Zerohop, folder: Path) -> list[Path]:
    """An untrained network magnifies the single grey levels by which two resizers differ."""
    manifest = json.loads(execute(zerohop.build / "bin/zerohop", "inspect", model, "--json"))
    size = [manifest["manifest"]["input"][side] for side in ("width", "height")]
    copies = [folder / f"{image.stem}.png" for image in images]
    for image, copy in zip(images, copies, strict=True):
        cv2.imwrite(str(copy), read_resized(image, *size))
    return copies


def compare(specimen: Specimen, images: list[Path], zerohop: Zerohop, precision: str) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        if not specimen.has_trained_features:
            images = at_input_size(images, specimen.model, zerohop, Path(scratch))
        results = Path(scratch) / "results.jsonl"
        settings = ["--model", specimen.model, "--precision", precision, *specimen.options]
        report = zerohop.run(*images, *settings, "-o", results)
        found = {Path(line["source"]): line for line in read_json_lines(results)}
        figures = measure([(specimen.predict(image), found[image]) for image in images])
    backend = next(each["choice"] for each in report["choices"] if each["subject"] == "backend")
    return figures | {"backend": backend}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path, help="a folder of photographs")
    parser.add_argument("--weights", type=Path, required=True, help="holds Ultralytics' .pt files")
    parser.add_argument("--work", type=Path, required=True, help="where the exports are kept")
    parser.add_argument("--only", nargs="+", choices=MAKERS, default=list(MAKERS))
    parser.add_argument("--count", type=int, default=16, help="of the images")
    parser.add_argument("--precision", default="fp32")
    Zerohop.add_options(parser, device="cpu")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)

    images = sorted(options.images.iterdir())
    rows: list[list[object]] = [["", "back end", "matched", "of", "", ""]]
    results, checks = {}, {}
    for name in options.only:
        folder = options.work / name
        folder.mkdir(parents=True, exist_ok=True)
        specimen = MAKERS[name](Setting(folder, options.weights, images))
        found = results[name] = compare(
            specimen, images[: options.count], Zerohop.from_options(options), options.precision
        )
        counts = [found[key] for key in ("backend", "matched", "compared", "unit")]
        others = [f"{key} {value:.4f}" for key, value in found.items() if isinstance(value, float)]
        rows.append([name, *counts, ", ".join(others)])
        checks[f"{name}: {REQUIRED_SHARE:.0%} match"] = (
            found["matched"] >= REQUIRED_SHARE * found["compared"] > 0
        )
    print_table(rows)
    conclude(results, checks, options.json)


if __name__ == "__main__":
    main()
