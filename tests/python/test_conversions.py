"""Results in other libraries' forms, against the command's JSON and those libraries."""

import base64
import io
import json
import re
import sys
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from PIL import Image

import scenes
import task_models
import zerohop
from raising import fails_with

coco_mask = pytest.importorskip("pycocotools.mask")
supervision = pytest.importorskip("supervision")


@pytest.fixture
def frame_of(tmp_path):
    """A frame with what a toy model finds in it, and its JSON."""

    def find(make, **options):
        make(tmp_path / "toy.onnx", **options)
        noise = (
            np.random.default_rng(0)
            .integers(0, 256, (40, 50, 3), np.uint8)
            .repeat(4, 0)
            .repeat(4, 1)
        )
        frame = zerohop.Model(tmp_path / "toy.onnx", max_objects=20).predict(noise, device="cpu")
        return frame, json.loads(frame.to_json())

    return find


def test_masks_and_keypoints_are_those_of_the_json(frame_of):
    frame, line = frame_of(task_models.yolo, masks=True, pose=3)
    objects = line["objects"]
    masks = np.stack([coco_mask.decode(one["mask"]) for one in objects]).astype(bool)
    assert masks.any()
    np.testing.assert_array_equal(frame.masks, masks)
    np.testing.assert_array_equal(frame.details(frame.objects[1]).mask, masks[1])
    np.testing.assert_array_equal(frame.to_supervision().mask, masks)
    np.testing.assert_allclose(frame.keypoints, [one["keypoints"] for one in objects], atol=0.06)
    assert (frame.rotated_boxes, frame.embeddings) == (None, None)

    table = frame.to_arrow()
    assert table["mask"].to_pylist() == [one["mask"]["counts"] for one in objects]
    np.testing.assert_array_equal(table["keypoints"].to_pylist(), frame.keypoints)


def test_rotated_boxes_have_opencvs_corners(frame_of):
    frame, line = frame_of(task_models.yolo, rotated=True)
    np.testing.assert_allclose(
        frame.rotated_boxes, [one["rotated_box"] for one in line["objects"]], atol=0.06
    )
    corners = frame.to_supervision()[supervision.config.ORIENTED_BOX_COORDINATES]
    for (x, y, width, height, angle), own in zip(
        frame.rotated_boxes.tolist(), corners, strict=True
    ):
        expected = cv2.boxPoints(((x, y), (width, height), np.degrees(angle)))
        assert np.abs(own[:, None] - expected).max(axis=2).min(axis=0).max() < 0.01


def test_what_is_found_of_a_whole_frame_gets_a_row_with_no_box(frame_of):
    frame, line = frame_of(task_models.whole_image)
    (row,) = frame.to_arrow().to_pylist()
    assert (row["x1"], row["class_id"], row["label"], row["width"]) == (None, None, None, 200)
    assert [best["class_id"] for best in row["classes"]] == [
        best["class"] for best in line["classes"]
    ]

    frame, line = frame_of(task_models.superpoint)
    np.testing.assert_allclose(frame.details().descriptors, line["descriptors"], atol=0.001)
    np.testing.assert_allclose(
        frame.to_arrow()["keypoints"][0].as_py(), line["keypoints"], atol=0.06
    )


def test_a_second_stage_gives_each_object_its_embedding(clip, model, tmp_path):
    task_models.colour_namer(tmp_path / "colours.onnx", output="embedding")
    stage = zerohop.Model(tmp_path / "colours.onnx").second_stage(of_classes=["green"])
    frame = next(zerohop.run(clip, model, then=[stage]))
    is_green = frame.class_ids == 1
    assert set(frame.embeddings[is_green].argmax(1)) == {1}
    assert np.isnan(frame.embeddings[~is_green]).all()
    assert frame.to_arrow()["embedding"].is_valid().to_pylist() == is_green.tolist()


def test_a_table_has_a_row_for_each_object_of_a_run(long_clip, model):
    frames = list(zerohop.run([long_clip] * 2, model, track=True, max_frames=2100))
    rows = zerohop.to_arrow(iter(frames)).to_pylist()
    names = ["stream", "frame", "time", "x1", "y1", "x2", "y2", "label", "track_id", "predicted"]
    assert [[row[name] for name in names] for row in rows] == [
        [frame.stream, frame.frame, frame.time, *one.box, label, one.track_id, one.predicted]
        for frame in frames
        for one, label in zip(frame.objects, frame.labels, strict=True)
    ]
    nothing = zerohop.to_arrow([model.predict(np.zeros((9, 9, 3), np.uint8))])
    assert (nothing.num_rows, nothing.schema) == (0, frames[0].to_arrow().schema)
    assert zerohop.to_arrow([]).schema == nothing.schema


def test_supervision_annotates_and_counts_what_it_is_given(clip, model):
    line = supervision.LineZone(supervision.Point(100, 0), supervision.Point(100, 192))
    tracer = supervision.TraceAnnotator()
    for frame in zerohop.run(clip, model, track=True, images=True):
        detections = frame.to_supervision()
        line.trigger(detections)
        picture = tracer.annotate(frame.image.numpy(), detections)
    assert line.in_count + line.out_count == 1
    assert np.abs(picture.astype(int) - scenes.squares(frame.frame)).max() > 100
    assert detections["class_name"].tolist() == frame.labels
    assert model.predict(scenes.squares(0)).to_supervision().tracker_id is None


def test_a_missing_package_is_named(model, monkeypatch):
    frame = model.predict(scenes.squares(0))
    for name, convert in [("supervision", frame.to_supervision), ("pyarrow", frame.to_arrow)]:
        monkeypatch.setitem(sys.modules, name, None)
        with fails_with("resource.library", f"pip install {name}"):
            convert()


def test_a_frame_shows_its_picture_with_its_objects(clip, model):
    frame = next(zerohop.run(clip, model, images=True))
    (data,) = re.findall('base64,(.*?)"', frame._repr_html_())
    shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(data)))).astype(int)
    is_marked = np.abs(shown - scenes.squares(0)).max(axis=2) > 80
    assert is_marked[:100, :100].sum() > 100
    assert not is_marked[150:, :150].any()


def test_a_frame_with_no_image_shows_outlines_and_its_labels_stay_text(clip, squares_model):
    labels = ["<script>alert(1)</script>", 'a "b" & c']
    frame = next(zerohop.run(clip, squares_model, iou=0.05, labels=labels))
    figure = ElementTree.fromstring(frame._repr_html_())
    assert {one.tag for one in figure.iter()} == {"figure", "svg", "rect", "text", "figcaption"}
    assert [one.text.rpartition(" ")[0] for one in figure.iter("text")] == frame.labels
    assert [float(one.get("x")) for one in figure.iter("rect")] == pytest.approx(
        frame.boxes[:, 0], abs=0.06
    )
    with fails_with("misconfig.sample", "no image"):
        frame.to_jpeg()
