"""Models from Transformers, exported beside their configuration files, as Optimum does."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
import transformers
from PIL import Image

from differences import CONFIDENCE
from harness import Json
from specimen import Setting, Specimen, best_classes, boxes_found, calibrate, export

OBJECTS_PER_FRAME = 30


class Exported:
    """A network and its image processor, with a way to run both."""

    def __init__(
        self,
        network: transformers.PreTrainedModel,
        processor: transformers.BaseImageProcessor,
        outputs: Sequence[str],
        setting: Setting,
    ) -> None:
        self.network = network.eval()
        self.processor = processor
        network.config.save_pretrained(setting.folder)
        processor.save_pretrained(setting.folder)
        example = self.pixels(setting.images[0])
        self.model = export(network, example, setting.folder / "model.onnx", outputs)

    def pixels(self, image: Path) -> torch.Tensor:
        return self.processor(Image.open(image).convert("RGB"), return_tensors="pt").pixel_values

    def run(self, image: Path) -> transformers.utils.ModelOutput:
        return self.network(self.pixels(image))


def sizes_of(image: Path) -> list[tuple[int, int]]:
    width, height = Image.open(image).size
    return [(height, width)]


def make_classifier(repository: str, setting: Setting) -> Specimen:
    network = transformers.AutoModelForImageClassification.from_pretrained(repository)
    processor = transformers.AutoImageProcessor.from_pretrained(repository)
    both = Exported(network, processor, ["logits"], setting)
    return Specimen(
        both.model,
        lambda image: best_classes(both.run(image).logits.softmax(1)),
        has_trained_features=True,
    )


def make_embedder(repository: str, setting: Setting) -> Specimen:
    network = transformers.AutoModel.from_pretrained(repository)
    processor = transformers.AutoImageProcessor.from_pretrained(repository)
    both = Exported(network, processor, ["last_hidden_state", "pooler_output"], setting)
    return Specimen(
        both.model,
        lambda image: {"embedding": both.run(image).pooler_output[0].tolist()},
        has_trained_features=True,
    )


def untrained_rtdetr() -> transformers.PreTrainedModel:
    """RT-DETR-R18."""
    backbone = transformers.RTDetrResNetConfig(
        depths=[2, 2, 2, 2],
        hidden_sizes=[64, 128, 256, 512],
        layer_type="basic",
        out_indices=[2, 3, 4],
    )
    config = transformers.RTDetrConfig(
        backbone_config=backbone,
        encoder_in_channels=[128, 256, 512],
        hidden_expansion=0.5,
        decoder_layers=3,
        freeze_backbone_batch_norms=False,
        num_labels=80,
    )
    return transformers.RTDetrForObjectDetection(config)


def make_rtdetr(setting: Setting) -> Specimen:
    torch.manual_seed(0)
    network = untrained_rtdetr()
    frames = setting.frames(640, 640)[:3]
    calibrate(network, lambda: network(frames))
    with torch.no_grad():
        logits = network(frames).logits.flatten()
        weakest = logits.topk(OBJECTS_PER_FRAME * len(frames)).values[-1]
        network.model.decoder.class_embed[-1].bias -= weakest
    both = Exported(network, transformers.RTDetrImageProcessor(), ["logits", "pred_boxes"], setting)

    def predict(image: Path) -> Json:
        decode = both.processor.post_process_object_detection
        found = decode(both.run(image), CONFIDENCE, sizes_of(image))[0]
        return {"objects": boxes_found(found["boxes"], found["scores"], found["labels"])}

    return Specimen(both.model, predict, has_trained_features=False)


def keep_activations_alive(network: torch.nn.Module) -> None:
    """For an untrained network with no batch norms to calibrate."""
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(layer.weight)


def make_superpoint(setting: Setting) -> Specimen:
    torch.manual_seed(0)
    network = transformers.SuperPointForKeypointDetection(
        transformers.SuperPointConfig(max_keypoints=300)
    )
    keep_activations_alive(network)
    processor = transformers.SuperPointImageProcessor(do_grayscale=True)
    both = Exported(network, processor, ["keypoints", "scores", "descriptors", "mask"], setting)

    def predict(image: Path) -> Json:
        found = both.run(image)
        points = found.keypoints[0] * torch.tensor(sizes_of(image)[0][::-1])
        return {
            "keypoints": torch.cat([points, found.scores[0, :, None]], 1).tolist(),
            "descriptors": found.descriptors[0].tolist(),
        }

    return Specimen(both.model, predict, has_trained_features=False)


MAKERS: dict[str, Callable[[Setting], Specimen]] = {
    "resnet50": partial(make_classifier, "microsoft/resnet-50"),
    "vit": partial(make_classifier, "google/vit-base-patch16-224"),
    "dinov2": partial(make_embedder, "facebook/dinov2-small"),
    "rtdetr": make_rtdetr,
    "superpoint": make_superpoint,
}
