"""What the check of the model families needs of one model, and helpers that its makers share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import numpy.typing as npt
import torch
from pycocotools import mask as coco_mask

from frames import read_resized
from harness import Json

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_DEVIATION = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Setting:
    """The specimen's own folder, the user's checkpoints, and images to calibrate on."""

    folder: Path
    weights: Path
    images: Sequence[Path]

    def frames(self, width: int, height: int) -> torch.Tensor:
        """RGB from 0 to 1."""
        pictures = [read_resized(path, width, height) for path in self.images[:6]]
        return torch.from_numpy(np.stack(pictures)).flip(3).permute(0, 3, 1, 2) / 255


@dataclass(frozen=True)
class Specimen:
    """A stock export, and its framework's own way from an image to a line of zerohop's results."""

    model: Path
    predict: Callable[[Path], Json]
    has_trained_features: bool
    options: Sequence[object] = ()


def calibrate(network: torch.nn.Module, run: Callable[[], object]) -> None:
    """Set an untrained network's batch norms from the frames that `run` feeds it."""
    norms = [layer for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    network.eval()
    for norm in norms:
        # Centred on zero, each activation would amplify rounding, as no trained one does.
        torch.nn.init.normal_(norm.bias, 1.0, 0.3)
        norm.momentum = 1.0
        norm.train()
    with torch.no_grad():
        run()
    network.eval()


def export(
    network: torch.nn.Module, example: torch.Tensor, target: Path, outputs: Sequence[str]
) -> Path:
    if not target.exists():
        torch.onnx.export(
            network, (example,), target, output_names=outputs, opset_version=17, dynamo=False
        )
    return target


def run_lengths(mask: npt.ArrayLike) -> Json:
    encoded = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def boxes_found(
    boxes: Iterable[torch.Tensor], scores: Iterable[float], classes: Iterable[int]
) -> list[Json]:
    return [
        {"box": box.tolist(), "score": float(score), "class": int(number)}
        for box, score, number in zip(boxes, scores, classes, strict=True)
    ]


def best_classes(probabilities: torch.Tensor) -> Json:
    scores, classes = probabilities.flatten().topk(5)
    pairs = zip(classes.tolist(), scores.tolist(), strict=True)
    return {"classes": [{"class": number, "score": score} for number, score in pairs]}


def class_regions(class_map: torch.Tensor) -> Json:
    return {
        "regions": [
            {"class": number, "mask": run_lengths(class_map == number)}
            for number in class_map.unique().tolist()
        ]
    }
