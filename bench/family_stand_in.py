"""Calibrate one of family_networks.py's networks on a clip, and save it for PyTorch and as ONNX."""

import argparse
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from family_networks import BUILDERS
from frames import network_input
from specimen import calibrate

CALIBRATION_FRAMES = 2


def fold_norms(network: nn.Module, frames: Tensor) -> None:
    """Fold each batch norm into the convolution before it, as the ONNX export does. These networks
    cannot be traced, so a run shows which those are."""
    latest: list[tuple[nn.Conv2d, Tensor]] = []
    pairs: dict[nn.Module, nn.Conv2d] = {}

    def observe(layer: nn.Module, inputs: tuple[Tensor, ...], output: Tensor) -> None:
        if isinstance(layer, nn.Conv2d):
            latest[:] = [(layer, output)]
        elif hasattr(layer, "running_var") and latest and latest[0][1] is inputs[0]:
            pairs[layer] = latest[0][0]

    hooks = [layer.register_forward_hook(observe) for layer in network.modules()]
    network(frames)
    for hook in hooks:
        hook.remove()

    for name, norm in list(network.named_modules()):
        if convolution := pairs.get(norm):
            statistics = (norm.running_mean, norm.running_var, getattr(norm, "eps", 1e-5))
            convolution.weight, convolution.bias = fuse_conv_bn_weights(
                convolution.weight, convolution.bias, *statistics, norm.weight, norm.bias
            )
            network.set_submodule(name, nn.Identity())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="a .module file; the ONNX file goes beside it")
    parser.add_argument("--clip", type=Path, required=True)
    parser.add_argument("--architecture", choices=BUILDERS, required=True)
    parser.add_argument("--size", type=int, required=True)
    options = parser.parse_args()
    torch.manual_seed(0)
    torch.set_grad_enabled(False)

    pixels = network_input(options.clip, CALIBRATION_FRAMES, options.size, options.size)
    frames = torch.from_numpy(pixels)
    network = BUILDERS[options.architecture]()
    calibrate(network, lambda: network(frames))
    fold_norms(network, frames)
    torch.save(network, options.module)
    target = options.module.with_suffix(".onnx")
    torch.onnx.export(network, (frames[:1],), target, opset_version=17, dynamo=False)


if __name__ == "__main__":
    main()
