"""Masks, keypoints, rotated boxes and classes in the formats that other tools read."""

import csv

import cv2
import numpy as np
import pytest
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

import task_models


def run_with_labels(cpu, image, folder, *outputs, **design):
    """The frame, and its label file's rows in pixels where they are points."""
    task_models.yolo(folder / "model.onnx", **design)
    (frame,) = cpu.frames(
        image, "--model", folder / "model.onnx", "--save-labels", folder, *outputs
    )
    lines = (folder / f"{image.stem}.txt").read_text().splitlines()
    return frame, [np.array(line.split(), float)[1:] for line in lines]


def test_pycocotools_opens_masks_and_keypoints(cpu, textures, tmp_path):
    output = ["-o", tmp_path / "all.json"]
    frame, rows = run_with_labels(cpu, textures / "321.png", tmp_path, *output, masks=True, pose=3)
    coco = COCO(tmp_path / "all.json")
    assert len(frame["objects"]) > 10
    for item, note, row in zip(frame["objects"], coco.anns.values(), rows, strict=True):
        assert np.array_equal(coco.annToMask(note), coco_mask.decode(item["mask"]))
        assert note["area"] == coco.annToMask(note).sum()
        expected = [[x, y, 2 if score >= 0.5 else 1] for x, y, score in item["keypoints"]]
        assert np.reshape(note["keypoints"], (-1, 3)).tolist() == expected
        assert row[4:].reshape(-1, 3) * [321, 241, 1] == pytest.approx(np.array(expected), abs=0.01)


def test_a_masks_label_is_the_outline_of_its_largest_part(cpu, textures, tmp_path):
    frame, rows = run_with_labels(cpu, textures / "321.png", tmp_path, masks=True)
    masks = [coco_mask.decode(item["mask"]) for item in frame["objects"]]
    assert len(rows) > 10
    for mask, row in zip([mask for mask in masks if mask.any()], rows, strict=True):
        polygon = (row.reshape(-1, 2) * [321, 241]).round().flatten().tolist()
        found = coco_mask.decode(coco_mask.frPyObjects([polygon], 241, 321))[..., 0]
        outlines, _ = cv2.findContours(mask.copy(), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        parts = [
            cv2.drawContours(np.zeros((241, 321), np.uint8), [one], 0, 1, -1) for one in outlines
        ]
        assert found.sum() == max(part.sum() for part in parts)
        assert any(np.array_equal(found, part) for part in parts)


def test_a_rotated_boxs_label_is_its_corners(cpu, textures, tmp_path):
    frame, rows = run_with_labels(cpu, textures / "321.png", tmp_path, rotated=True)
    assert len(rows) > 10
    for item, row in zip(frame["objects"], rows, strict=True):
        x, y, width, height, angle = item["rotated_box"]
        expected = cv2.boxPoints(((x, y), (width, height), np.degrees(angle))).clip(0, [321, 241])
        found = row.reshape(4, 2) * [321, 241]
        assert np.linalg.norm(found[:, None] - expected, axis=2).min(0).max() < 0.05


def test_a_spreadsheet_gets_a_row_for_each_class_and_runs_none(cpu, still, tmp_path):
    task_models.colour_namer(tmp_path / "model.onnx")
    (tmp_path / "names.txt").write_text("=1+1\ngreen\nblue\n")
    names = ["--labels", tmp_path / "names.txt"]
    (frame,) = cpu.frames(
        still, "--model", tmp_path / "model.onnx", *names, "-o", tmp_path / "a.csv"
    )
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text().splitlines()))
    assert [float(row["score"]) for row in rows] == [one["score"] for one in frame["classes"]]
    assert {row["label"] for row in rows} == {"'=1+1", "green", "blue"}
    assert all(row["x1"] == row["then_score"] == "" and None not in row for row in rows)
