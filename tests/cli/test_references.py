"""Each family against its training framework's recipe, built from OpenCV, Pillow and NumPy."""

import os
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
from PIL import Image

import scenes
import toy_models

CONFIDENCE, IOU = 0.3, 0.5
UNUSED_COCO_IDS = {0, 12, 26, 29, 30, 45, 66, 68, 69, 71, 83}


def infer(model, pixels, whole=False):
    """Each output's first item, or all of it."""
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    batch = np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)
    values = session.run(None, {session.get_inputs()[0].name: batch})
    ports = zip(session.get_outputs(), values, strict=True)
    return {port.name: value if whole else value[0] for port, value in ports}


def letterbox(picture, side, centred):
    height, width = picture.shape[:2]
    ratio = min(side / width, side / height)
    size = np.array([(round if centred else int)(extent * ratio) for extent in (width, height)])
    left, top = (side - size) // 2 if centred else (0, 0)
    canvas = np.full((side, side, 3), 114, np.uint8)
    canvas[top : top + size[1], left : left + size[0]] = cv2.resize(picture, tuple(size.tolist()))
    return canvas, lambda boxes: (boxes - [left, top] * 2) * np.tile((width, height) / size, 2)


def corners(boxes):
    return np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, :2] + boxes[:, 2:] / 2])


def suppress(boxes, scores, unmap):
    best, classes = scores.max(1), scores.argmax(1)
    # OpenCV keeps classes apart by shifting their boxes, which needs them positive.
    rectangles = np.hstack([corners(boxes)[:, :2] + 1000, boxes[:, 2:]]).tolist()
    kept = list(cv2.dnn.NMSBoxesBatched(rectangles, best.tolist(), classes, CONFIDENCE, IOU))
    return classes[kept], best[kept], unmap(corners(boxes[kept]))


def yolov8(model, picture):
    canvas, unmap = letterbox(picture, toy_models.SIZE, centred=True)
    rows = infer(model, canvas / 255)["output0"].T
    return suppress(rows[:, :4], rows[:, 4:], unmap)


def yolox(model, picture, side=toy_models.SIZE):
    canvas, unmap = letterbox(picture, side, centred=False)
    rows, cells = infer(model, canvas[..., ::-1])["output"], toy_models.cells(side)
    boxes = np.hstack([rows[:, :2] + cells[:, :2], np.exp(rows[:, 2:4])]) * cells[:, 2:]
    return suppress(boxes, rows[:, 4:5] * rows[:, 5:], unmap)


def yolov5(model, picture):
    canvas, unmap = letterbox(picture, toy_models.SIZE, centred=True)
    rows = infer(model, canvas / 255)["output0"]
    return suppress(rows[:, :4], rows[:, 4:5] * rows[:, 5:], unmap)


def end_to_end(model, picture):
    canvas, unmap = letterbox(picture, toy_models.SIZE, centred=True)
    rows = infer(model, canvas / 255)["output0"]
    rows = rows[rows[:, 4] > CONFIDENCE]
    return rows[:, 5], rows[:, 4], unmap(rows[:, :4])


def rtdetr(model, picture, labelled=True):
    rows = infer(model, cv2.resize(picture, [toy_models.SIZE] * 2) / 255)["output0"]
    scores, classes = rows[:, 4:].T if labelled else (rows[:, 4:].max(1), rows[:, 4:].argmax(1))
    kept = scores > CONFIDENCE
    return classes[kept], scores[kept], corners(rows[kept, :4]) * (picture.shape[1::-1] * 2)


def detr(model, picture):
    resized = np.asarray(Image.fromarray(picture).resize([toy_models.SIZE] * 2, Image.BILINEAR))
    outputs = infer(model, (resized / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225])
    weights = np.exp(outputs["logits"].astype(np.float64))
    scores = (weights / weights.sum(1, keepdims=True))[:, :-1]
    used = [sparse for sparse in range(91) if sparse not in UNUSED_COCO_IDS]
    kept = (scores.max(1) > CONFIDENCE) & np.isin(scores.argmax(1), used)
    boxes = corners(outputs["pred_boxes"][kept]) * (picture.shape[1::-1] * 2)
    return np.searchsorted(used, scores.argmax(1)[kept]), scores.max(1)[kept], boxes


def count_matches(frame, reference):
    classes, scores, boxes = reference
    boxes = boxes.clip(0, [frame["width"], frame["height"]] * 2)
    pixels = 0.004 * max(frame["width"], frame["height"])
    return sum(
        np.any(
            (classes == item["class"])
            & (np.abs(scores - item["score"]) < 0.02)
            & (np.abs(boxes - item["box"]).max(1) < pixels)
        )
        for item in frame["objects"]
    )


def assert_agreement(zerohop, folder, model, recipe):
    options = ["--conf", str(CONFIDENCE), "--iou", str(IOU), "--max-det", "1000"]
    matched = found = expected = 0
    for frame in zerohop.frames(folder, "--model", model, *options, "--decode", "software"):
        reference = recipe(model, scenes.read_image(frame["source"]))
        matched += count_matches(frame, reference)
        found += len(frame["objects"])
        expected += len(reference[0])
    assert expected > 100
    # A score or an overlap that lies on a threshold can fall on either side of it.
    assert matched >= 0.95 * max(found, expected)


@pytest.mark.parametrize(
    ("make", "recipe"),
    [
        (toy_models.random_yolov8, yolov8),
        (toy_models.random_yolov5, yolov5),
        (partial(toy_models.random_yolov5, dynamic=True), yolov5),
        (toy_models.random_end_to_end, end_to_end),
        (toy_models.random_rtdetr, rtdetr),
        (partial(toy_models.random_rtdetr, labelled=False), partial(rtdetr, labelled=False)),
        (toy_models.random_yolox, yolox),
        (toy_models.random_detr, detr),
    ],
)
def test_boxes_equal_the_reference_recipe(zerohop, textures, tmp_path, make, recipe):
    make(tmp_path / "model.onnx")
    assert_agreement(zerohop, textures, tmp_path / "model.onnx", recipe)


@pytest.mark.skipif("ZEROHOP_TEST_DATA" not in os.environ, reason="ZEROHOP_TEST_DATA is not set")
def test_real_yolox_on_real_photographs(zerohop):
    data = Path(os.environ["ZEROHOP_TEST_DATA"])
    model = data / "models/yolox_nano.onnx"
    assert_agreement(zerohop, data / "coco/images", model, lambda *given: yolox(*given, side=416))
