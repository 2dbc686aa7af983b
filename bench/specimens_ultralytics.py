"""Ultralytics' models. A head with no trained weights is grafted onto a trained detector."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from ultralytics import YOLO
from ultralytics.engine.results import Results

from differences import CONFIDENCE
from harness import Json
from specimen import (
    Setting,
    Specimen,
    best_classes,
    boxes_found,
    calibrate,
    class_regions,
    run_lengths,
)


def line_of(result: Results) -> Json:
    if result.probs is not None:
        return best_classes(result.probs.data)
    if result.semantic_mask is not None:
        return class_regions(result.semantic_mask.data)
    found = result.boxes if result.obb is None else result.obb
    objects = boxes_found(found.xyxy, found.conf, found.cls)
    for index, item in enumerate(objects):
        if result.obb is not None:
            item["rotated_box"] = result.obb.xywhr[index].tolist()
        if result.masks is not None:
            item["mask"] = run_lengths(result.masks.data[index])
        if result.keypoints is not None:
            item["keypoints"] = result.keypoints.data[index].tolist()
    return {"objects": objects}


def graft(network: torch.nn.Module, donor: Path) -> None:
    """Copy the layers that the donor has. Its batch norms may be folded in, so both are fused."""
    given = YOLO(donor).model
    if getattr(given, "end2end", False) or hasattr(given.model[-1], "one2one_cv2"):
        network.end2end = given.end2end = True
    network.fuse(verbose=False).load_state_dict(
        given.fuse(verbose=False).state_dict(), strict=False
    )


def make_checkpoint(name: str, donor: str | None, size: int, setting: Setting) -> None:
    torch.manual_seed(0)
    design = YOLO(f"{name}.yaml")
    network = design.model
    frames = setting.frames(size, size)
    if donor:
        network = type(network)(f"{name}.yaml", nc=80, verbose=False)
    calibrate(network, lambda: network(frames))
    if donor:
        graft(network, setting.weights / f"{donor}.pt")
    checkpoint = {"model": network, "train_args": {"task": design.task}}
    torch.save(checkpoint, setting.folder / f"{name}.pt")


def make(
    name: str, setting: Setting, donor: str | None = None, size: int = 640, **exporting: object
) -> Specimen:
    checkpoint = setting.folder / f"{name}.pt"
    trained = setting.weights / checkpoint.name
    model = checkpoint.with_suffix(".onnx")
    if not model.exists():
        if trained.exists():
            shutil.copy(trained, checkpoint)
        else:
            make_checkpoint(name, donor, size, setting)
        YOLO(checkpoint).export(format="onnx", imgsz=size, device="cpu", **exporting)
    reference = YOLO(model, task=YOLO(checkpoint).task)

    def predict(image: Path) -> Json:
        settings = {"imgsz": size, "conf": CONFIDENCE, "rect": False, "retina_masks": True}
        return line_of(reference(image, verbose=False, **settings)[0])

    return Specimen(model, predict, has_trained_features=trained.exists() or donor is not None)


MAKERS: dict[str, Callable[[Setting], Specimen]] = {
    "yolo26n": partial(make, "yolo26n", nms=False),
    "yolov8n-seg": partial(make, "yolov8n-seg"),
    "yolov8n-seg-nms": partial(make, "yolov8n-seg", nms=True),
    "yolo26n-seg": partial(make, "yolo26n-seg", donor="yolo26n", nms=False),
    "yolov8n-pose": partial(make, "yolov8n-pose", donor="yolov8n"),
    "yolo11n-pose-dynamic": partial(make, "yolo11n-pose", donor="yolo11n", dynamic=True),
    "yolo26n-pose": partial(make, "yolo26n-pose", donor="yolo26n", nms=False),
    "yolo11n-obb": partial(make, "yolo11n-obb", donor="yolo11n"),
    "yolo26n-obb": partial(make, "yolo26n-obb", donor="yolo26n", nms=False),
    "yolo11n-cls": partial(make, "yolo11n-cls", size=224),
    "yolo26n-sem": partial(make, "yolo26n-sem", size=512),
}
