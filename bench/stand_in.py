"""Give an untrained YOLO detector the workload of a trained one, and export it to ONNX.

Untrained, a network's activations fade to zero, which flatters a GPU, and it finds nothing, which
idles NMS, the tracker and the drawing. This one's activations are of order one on real frames, and
it finds a steady set of boxes in them. The boxes mean nothing.
"""

import argparse
import math
from pathlib import Path

import torch
import torchvision
from ultralytics import YOLO

from frames import network_input

CALIBRATION_FRAMES = 6
OBJECTS_PER_FRAME = 55
CONFIDENCE = 0.25
MEDIAN_SCORE = 0.7
NMS_IOU = 0.7
BOX_REACH_IN_CELLS = (4.0, 6.0, 4.0, 6.0)  # Left, top, right, bottom.


def logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def ignore_mean_input(convolution: torch.nn.Conv2d, inputs: tuple[torch.Tensor]) -> None:
    """Make zero padding look like an average pixel, or every box would be on the border."""
    mean = inputs[0].mean((0, 2, 3))
    direction = (mean / mean.norm()).view(1, -1, 1, 1)
    convolution.weight -= (convolution.weight * direction).sum(1, keepdim=True) * direction


def steady_scores(network: torch.nn.Module) -> None:
    """Make the finest level's scores smooth and local, so that a still scene keeps its boxes."""
    layers = network.model
    for index, layer in enumerate(layers):
        # Deep features see the whole frame, and change with whatever moves in it.
        if isinstance(layer, torch.nn.Upsample):
            deep_channels = layers[index - 1].cv2.conv.out_channels
            layers[index + 2].cv1.conv.weight[:, :deep_channels] *= 0.05
    for layer in layers[-1].cv3.modules():
        # Each object then has a cluster of candidates, as it has from a trained head.
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.mul_(0.1).add_(torch.randn_like(layer.weight[..., :1, :1]), alpha=0.02)


def calibrate_features(network: torch.nn.Module, frames: torch.Tensor) -> list[torch.Tensor]:
    """Set every batch norm's statistics from the frames. Return the head's input."""
    hooks = []
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            # Centred on zero, each SiLU would amplify the video's noise, and boxes would flicker.
            layer.weight.uniform_(0.6, 1.0)
            layer.bias.normal_(1.0, 0.3)
            layer.momentum = 1.0
        elif isinstance(layer, torch.nn.Conv2d) and layer.padding != (0, 0) and layer.groups == 1:
            hooks.append(layer.register_forward_pre_hook(ignore_mean_input))
    features: list[torch.Tensor] = network.train()(frames)["feats"]
    network.eval()
    for hook in hooks:
        hook.remove()
    return features


def shape_boxes(head: torch.nn.Module) -> None:
    bins = torch.arange(head.reg_max)
    peaks = torch.cat([-((bins - reach) ** 2) / 4 for reach in BOX_REACH_IN_CELLS])
    for branch in head.cv2:
        branch[-1].bias.copy_(peaks)


def standardise_scores(head: torch.nn.Module, features: list[torch.Tensor]) -> None:
    for branch, feature in zip(head.cv3, features, strict=True):
        deviation, mean = torch.std_mean(branch(feature), (0, 2, 3))
        branch[-1].weight /= deviation.view(-1, 1, 1, 1)
        branch[-1].bias.sub_(mean).div_(deviation)
    for coarser in head.cv3[1:]:
        coarser[-1].bias -= 2


def surviving_logits(head: torch.nn.Module, features: list[torch.Tensor]) -> torch.Tensor:
    """Return the logits of all frames' boxes after NMS, highest first."""
    decoded, raw = head(features)
    survivors = []
    for centred, logits in zip(decoded[:, :4], raw["scores"], strict=True):
        boxes = torchvision.ops.box_convert(centred.T, "cxcywh", "xyxy")
        best, classes = logits.max(0)
        survivors.append(best[torchvision.ops.batched_nms(boxes, best, classes, NMS_IOU)])
    return torch.cat(survivors).sort(descending=True).values


def shift_scores(head: torch.nn.Module, features: list[torch.Tensor]) -> None:
    """Scale and shift the logits so that the wanted number of objects pass the threshold."""
    found = surviving_logits(head, features)[: OBJECTS_PER_FRAME * len(features[0])]
    gain = (logit(MEDIAN_SCORE) - logit(CONFIDENCE)) / (found.median() - found[-1])
    for branch in head.cv3:
        branch[-1].weight *= gain
        branch[-1].bias.sub_(found[-1]).mul_(gain).add_(logit(CONFIDENCE))


def make_checkpoint(architecture: str, frames: torch.Tensor, target: Path) -> None:
    torch.manual_seed(0)
    network = YOLO(f"{architecture}.yaml").model
    head = network.model[-1]
    with torch.no_grad():
        steady_scores(network)
        features = calibrate_features(network, frames)
        shape_boxes(head)
        standardise_scores(head, features)
        shift_scores(head, features)
    torch.save({"model": network, "train_args": {"task": "detect"}}, target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="a .pt file; made unless it exists")
    parser.add_argument("--clip", type=Path, required=True)
    parser.add_argument("--architecture", default="yolov8m")
    parser.add_argument("--size", type=int, default=1024)
    options = parser.parse_args()

    if not options.checkpoint.exists():
        frames = network_input(options.clip, CALIBRATION_FRAMES, options.size, options.size)
        make_checkpoint(options.architecture, torch.from_numpy(frames), options.checkpoint)
    YOLO(options.checkpoint).export(format="onnx", imgsz=options.size, simplify=False, device="cpu")


if __name__ == "__main__":
    main()
