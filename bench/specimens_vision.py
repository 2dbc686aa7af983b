"""Models from torchvision and timm, each exported by a plain call of torch.onnx.export."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import huggingface_hub
import timm
import torch
from PIL import Image
from torchvision import models
from torchvision.transforms import functional

from differences import CONFIDENCE
from harness import Json
from specimen import (
    IMAGENET_DEVIATION,
    IMAGENET_MEAN,
    Setting,
    Specimen,
    best_classes,
    boxes_found,
    calibrate,
    class_regions,
    export,
)

OBJECTS_PER_FRAME = 40


def picture(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def make_timm(repository: str, setting: Setting) -> Specimen:
    network = timm.create_model(f"hf-hub:{repository}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    shutil.copy(huggingface_hub.hf_hub_download(repository, "config.json"), setting.folder)
    model = export(network, setting.frames(224, 224)[:1], setting.folder / "model.onnx", ["output"])

    def predict(image: Path) -> Json:
        return best_classes(network(prepare(picture(image))[None]).softmax(1))

    return Specimen(model, predict, has_trained_features=True)


def spread_scores(network: torch.nn.Module, frames: torch.Tensor) -> None:
    """Give each level's logits a trained head's spread, and let the background win nearly all."""
    head = network.head.classification_head
    features = list(network.backbone(network.transform(frames)[0].tensors).values())
    lasts = [
        [layer for layer in branch.modules() if isinstance(layer, torch.nn.Conv2d)][-1]
        for branch in head.module_list
    ]
    for branch, last, feature in zip(head.module_list, lasts, features, strict=True):
        output = branch(feature)
        mean = output.mean((0, 2, 3))
        deviation = (output - mean.view(-1, 1, 1)).std() / 3
        last.weight /= deviation
        last.bias.sub_(mean).div_(deviation)
    logits = head(features)
    leads = (logits[..., 1:].amax(2) - logits[..., 0]).flatten()
    lift = leads.topk(OBJECTS_PER_FRAME * len(frames)).values[-1]
    for last in lasts:
        last.bias[:: head.num_columns] += lift


def make_ssd(name: str, size: int, setting: Setting) -> Specimen:
    torch.manual_seed(0)
    network = models.get_model(name, weights_backbone=None, score_thresh=CONFIDENCE)
    frames = setting.frames(size, size)
    calibrate(network, lambda: network(frames))
    with torch.no_grad():
        spread_scores(network, frames)
    outputs = ["boxes", "scores", "labels"]
    model = export(network, frames[:1], setting.folder / "model.onnx", outputs)
    coco = models.detection.SSD300_VGG16_Weights.COCO_V1.meta["categories"]
    dense = [name for name in coco[1:] if name != "N/A"]

    def predict(image: Path) -> Json:
        found = network([functional.to_tensor(picture(image))])[0]
        objects = boxes_found(found["boxes"], found["scores"], found["labels"])
        named = [item for item in objects if coco[item["class"]] in dense]
        return {"objects": [item | {"class": dense.index(coco[item["class"]])} for item in named]}

    return Specimen(
        model, predict, has_trained_features=False, options=["--iou", network.nms_thresh]
    )


def make_lraspp(setting: Setting) -> Specimen:
    size = 512
    torch.manual_seed(0)
    network = models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    normalise = partial(functional.normalize, mean=IMAGENET_MEAN, std=IMAGENET_DEVIATION)
    frames = normalise(setting.frames(size, size))
    calibrate(network, lambda: network(frames))
    model = export(network, frames[:1], setting.folder / "model.onnx", ["out"])

    def predict(image: Path) -> Json:
        source = picture(image)
        pixels = normalise(functional.to_tensor(functional.resize(source, [size, size])))
        classes = network(pixels[None])["out"].argmax(1, keepdim=True).byte()
        resized = torch.nn.functional.interpolate(classes, source.size[::-1], mode="nearest-exact")
        return class_regions(resized[0, 0])

    return Specimen(model, predict, has_trained_features=False)


MAKERS: dict[str, Callable[[Setting], Specimen]] = {
    "resnet18": partial(make_timm, "timm/resnet18.a1_in1k"),
    "ssd300": partial(make_ssd, "ssd300_vgg16", 300),
    "ssdlite": partial(make_ssd, "ssdlite320_mobilenet_v3_large", 320),
    "lraspp": make_lraspp,
}
