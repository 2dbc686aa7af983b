"""Export facebook/detr-resnet-50 to ONNX at a fixed input size."""

import argparse
import logging
import tempfile
import warnings
from pathlib import Path

import torch
import transformers

REPOSITORY = "facebook/detr-resnet-50"


class Detector(torch.nn.Module):  # type: ignore[misc]
    """DETR with only the two outputs that detection needs."""

    def __init__(self) -> None:
        super().__init__()
        self.detr = transformers.DetrForObjectDetection.from_pretrained(REPOSITORY)

    def forward(self, pixel_values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        outputs = self.detr(pixel_values=pixel_values)
        return outputs.logits, outputs.pred_boxes


def export(target: Path, width: int, height: int) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder) / target.name
        torch.onnx.export(
            Detector().eval(),
            (torch.rand(1, 3, height, width),),
            partial,
            input_names=["pixel_values"],
            output_names=["logits", "pred_boxes"],
            opset_version=18,
            external_data=False,
            verbose=False,
        )
        partial.replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path)
    parser.add_argument("--width", type=int, default=512)
    parser.add_argument("--height", type=int, default=288)
    options = parser.parse_args()

    # The libraries' remarks about their own internals would bury the demo's output.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    export(options.target, options.width, options.height)


if __name__ == "__main__":
    main()
