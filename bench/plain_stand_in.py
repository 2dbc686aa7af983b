"""Build YOLOX-s or ResNet-50 with activations of order one, as a PyTorch module and as ONNX."""

import argparse
from pathlib import Path

import torch
import torchvision
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse

from frames import network_input

CALIBRATION_FRAMES = 4
CLASSES = 80


def layer(channels: int, filters: int, size: int = 1, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(channels, filters, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(filters), nn.SiLU())


class CrossStage(nn.Module):
    """Half of the channels go through bottlenecks, and half go round them."""

    def __init__(self, channels: int, filters: int, depth: int = 1, skips: bool = False) -> None:
        super().__init__()
        half = filters // 2
        self.skips = skips
        self.through = layer(channels, half)
        self.around = layer(channels, half)
        self.bottlenecks = nn.ModuleList(
            nn.Sequential(layer(half, half), layer(half, half, 3)) for _ in range(depth)
        )
        self.join = layer(filters, filters)

    def forward(self, image: Tensor) -> Tensor:
        inner = self.through(image)
        for bottleneck in self.bottlenecks:
            inner = inner + bottleneck(inner) if self.skips else bottleneck(inner)
        return self.join(torch.cat([inner, self.around(image)], 1))


class PoolingPyramid(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.narrow = layer(channels, channels // 2)
        self.pools = nn.ModuleList(nn.MaxPool2d(size, 1, size // 2) for size in (5, 9, 13))
        self.join = layer(2 * channels, channels)

    def forward(self, image: Tensor) -> Tensor:
        narrow = self.narrow(image)
        return self.join(torch.cat([narrow, *(pool(narrow) for pool in self.pools)], 1))


class Head(nn.Module):
    def __init__(self, channels: int, width: int = 128) -> None:
        super().__init__()
        self.stem = layer(channels, width)
        self.for_boxes = nn.Sequential(layer(width, width, 3), layer(width, width, 3))
        self.for_classes = nn.Sequential(layer(width, width, 3), layer(width, width, 3))
        self.boxes = nn.Conv2d(width, 4, 1)
        self.objectness = nn.Conv2d(width, 1, 1)
        self.classes = nn.Conv2d(width, CLASSES, 1)

    def forward(self, image: Tensor) -> Tensor:
        stem = self.stem(image)
        shapes = self.for_boxes(stem)
        scores = [self.objectness(shapes).sigmoid(), self.classes(self.for_classes(stem)).sigmoid()]
        return torch.cat([self.boxes(shapes), *scores], 1).flatten(2)


class YoloxSmall(nn.Module):
    """After Ge et al., "YOLOX: Exceeding YOLO Series in 2021", with its output left undecoded."""

    def __init__(self) -> None:
        super().__init__()
        self.to_fine = nn.Sequential(
            layer(12, 32, 3),
            layer(32, 64, 3, 2),
            CrossStage(64, 64, skips=True),
            layer(64, 128, 3, 2),
            CrossStage(128, 128, 3, skips=True),
        )
        self.to_middle = nn.Sequential(layer(128, 256, 3, 2), CrossStage(256, 256, 3, skips=True))
        self.to_coarse = nn.Sequential(
            layer(256, 512, 3, 2), PoolingPyramid(512), CrossStage(512, 512), layer(512, 256)
        )
        self.enlarge = nn.Upsample(scale_factor=2)
        self.mix_middle = nn.Sequential(CrossStage(512, 256), layer(256, 128))
        self.mix_fine = CrossStage(256, 128)
        self.shrinks = nn.ModuleList([layer(128, 128, 3, 2), layer(256, 256, 3, 2)])
        self.mixes = nn.ModuleList([CrossStage(256, 256), CrossStage(512, 512)])
        self.heads = nn.ModuleList(Head(channels) for channels in (128, 256, 512))

    def forward(self, image: Tensor) -> Tensor:
        phases = [image[:, :, y::2, x::2] for x in (0, 1) for y in (0, 1)]
        fine = self.to_fine(torch.cat(phases, 1))
        middle = self.to_middle(fine)
        coarse = self.to_coarse(middle)
        middle = self.mix_middle(torch.cat([self.enlarge(coarse), middle], 1))
        levels = [self.mix_fine(torch.cat([self.enlarge(middle), fine], 1))]
        for shrink, mix, other in zip(self.shrinks, self.mixes, (middle, coarse), strict=True):
            levels.append(mix(torch.cat([shrink(levels[-1]), other], 1)))
        outputs = [head(level) for head, level in zip(self.heads, levels, strict=True)]
        return torch.cat(outputs, 2).permute(0, 2, 1)


ARCHITECTURES = {"yolox_s": YoloxSmall, "resnet50": torchvision.models.resnet50}


def calibrated(architecture: str, frames: Tensor) -> nn.Module:
    """With its batch norms set from the frames, and then folded into its convolutions."""
    torch.manual_seed(0)
    network = ARCHITECTURES[architecture]()
    for module in network.modules():
        if isinstance(module, nn.BatchNorm2d):
            # Centred on zero, each activation would amplify rounding, as no trained one does.
            nn.init.normal_(module.bias, 1.0, 0.3)
            module.momentum = 1.0
    with torch.no_grad():
        network.train()(frames)
    return fuse(network.eval())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="a .module file; the ONNX file goes beside it")
    parser.add_argument("--clip", type=Path, required=True)
    parser.add_argument("--architecture", choices=ARCHITECTURES, required=True)
    parser.add_argument("--size", type=int, required=True)
    options = parser.parse_args()

    pixels = network_input(options.clip, CALIBRATION_FRAMES, options.size, options.size)
    frames = torch.from_numpy(pixels)
    network = calibrated(options.architecture, frames)
    torch.save(network, options.module)
    target = options.module.with_suffix(".onnx")
    torch.onnx.export(network, (frames[:1],), target, opset_version=17, dynamo=False)


if __name__ == "__main__":
    main()
