"""An untrained network of each family, up to where zerohop's own kernels take over."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
import transformers
import ultralytics
from torch import Tensor, nn
from torchvision import models

from specimens_transformers import keep_activations_alive, untrained_rtdetr


class Chosen(nn.Module):
    """A network that names its outputs, with only some of them."""

    def __init__(self, network: nn.Module, *names: str) -> None:
        super().__init__()
        self.network = network
        self.names = names

    def forward(self, pixels: Tensor) -> Sequence[Tensor]:
        outputs = self.network(pixels)
        return tuple(outputs[name] for name in self.names)


class SsdHeads(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.ssd = models.get_model(name, weights_backbone=None)

    def forward(self, pixels: Tensor) -> Sequence[Tensor]:
        heads = self.ssd.head(list(self.ssd.backbone(pixels).values()))
        return heads["bbox_regression"], heads["cls_logits"].softmax(-1)


class SuperPointHeads(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.parts = transformers.SuperPointForKeypointDetection(transformers.SuperPointConfig())
        keep_activations_alive(self.parts)

    def forward(self, pixels: Tensor) -> Sequence[Tensor]:
        features = self.parts.encoder(pixels[:, :1])[0]
        points, describer = self.parts.keypoint_decoder, self.parts.descriptor_decoder
        scores = points.conv_score_b(points.conv_score_a(features).relu())
        return scores, describer.conv_descriptor_b(describer.conv_descriptor_a(features).relu())


def yolo(name: str, is_end_to_end: bool = False) -> nn.Module:
    network = ultralytics.YOLO(f"{name}.yaml").model
    if is_end_to_end:
        network.end2end = True
    network.model[-1].export = True
    network.model[-1].format = "onnx"
    return network


def detr() -> nn.Module:
    backbone = transformers.ResNetConfig(out_indices=[4])
    config = transformers.DetrConfig(backbone_config=backbone, num_labels=91)
    return Chosen(transformers.DetrForObjectDetection(config), "logits", "pred_boxes")


def vit() -> nn.Module:
    config = transformers.ViTConfig(num_labels=1000)
    return Chosen(transformers.ViTForImageClassification(config), "logits")


def dinov2() -> nn.Module:
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6)
    return Chosen(transformers.Dinov2Model(config), "pooler_output")


def lraspp() -> nn.Module:
    return Chosen(models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None), "out")


BUILDERS: dict[str, Callable[[], torch.nn.Module]] = {
    **{
        name: partial(yolo, name)
        for name in ("yolov5n", "yolov8n-seg", "yolov8n-pose", "yolov8n-obb")
    },
    "yolo26n": partial(yolo, "yolo26n", is_end_to_end=True),
    "ssd300": partial(SsdHeads, "ssd300_vgg16"),
    "ssdlite": partial(SsdHeads, "ssdlite320_mobilenet_v3_large"),
    "detr": detr,
    "rtdetr": lambda: Chosen(untrained_rtdetr(), "logits", "pred_boxes"),
    "superpoint": SuperPointHeads,
    "vit": vit,
    "dinov2": dinov2,
    "lraspp": lraspp,
}
