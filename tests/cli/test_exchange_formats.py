"""The outputs that other tools read, each against the JSON Lines of the same run."""

import json
import shutil

import numpy as np
import pytest

import program
import scenes
import toy_models
from test_accuracy import rectangle
from test_errors import assert_error


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_pycocotools_opens_the_coco_file(zerohop, clip, square_finder, tmp_path):
    outputs = ["-o", tmp_path / "out.json", "-o", f"{tmp_path}/frames/"]
    frames = zerohop.frames(clip, *square_finder, "--track", *outputs)
    coco = pytest.importorskip("pycocotools.coco").COCO(tmp_path / "out.json")

    assert {image["file_name"] for image in coco.imgs.values()} == files_in(tmp_path / "frames")
    for image, frame in zip(coco.imgs.values(), frames, strict=True):
        assert (image["width"], image["height"]) == (frame["width"], frame["height"])
        assert frame["objects"]
        for written, item in zip(coco.imgToAnns[image["id"]], frame["objects"], strict=True):
            assert coco.cats[written["category_id"]]["name"] == item["label"]
            assert (written["score"], written["track_id"]) == (item["score"], item["track"])
            assert written["bbox"] == pytest.approx(rectangle(item), abs=0.02)
            assert written["area"] == pytest.approx(np.prod(written["bbox"][2:]), abs=1)


def test_a_coco_file_lists_each_streams_frames_even_with_no_object(cpu, clip, still, tmp_path):
    cpu.copy(clip, still, "--max-frames", "2", "-o", tmp_path / "out.json")
    written = json.loads((tmp_path / "out.json").read_text())
    names = [image["file_name"] for image in written["images"]]
    assert names == ["squares-0/000000.jpg", str(still), "squares-0/000001.jpg"]
    assert written["annotations"] == written["categories"] == []


def test_each_stream_gets_its_own_mot_text(zerohop, clip, square_finder, tmp_path):
    other = shutil.copy(clip, tmp_path / "other.mp4")
    frames = zerohop.frames(clip, other, *square_finder, "--track", "-o", tmp_path / "mot/x.txt")

    assert files_in(tmp_path / "mot") == {"x-squares.txt", "x-other.txt"}
    for stream, name in enumerate(["x-squares.txt", "x-other.txt"]):
        expected = [
            [frame["frame"] + 1, item["track"], *rectangle(item), item["score"], -1, -1, -1]
            for frame in frames
            for item in frame["objects"]
            if frame["stream"] == stream
        ]
        assert np.allclose(np.loadtxt(tmp_path / "mot" / name, delimiter=","), expected, atol=0.02)


def test_label_files_hold_fractions_of_the_frame(zerohop, clip, square_finder, tmp_path):
    frames = zerohop.frames(clip, *square_finder, "--save-labels", tmp_path, "--save-conf")

    assert len(files_in(tmp_path)) == scenes.FRAMES
    for frame in frames:
        expected = []
        for item in frame["objects"]:
            x, y, width, height = rectangle(item) / np.tile([scenes.WIDTH, scenes.HEIGHT], 2)
            expected.append([item["class"], x + width / 2, y + height / 2, width, height])
        rows = np.loadtxt(tmp_path / f"{frame['frame']:06}.txt")
        assert np.allclose(rows[:, :5], expected, atol=1e-4)
        assert rows[:, 5].tolist() == [item["score"] for item in frame["objects"]]


def test_two_images_never_share_a_label_file(cpu, square_finder, tmp_path):
    scenes.write_image(tmp_path / "a.jpg", scenes.squares(0))
    for name in ("a.png", "b.v2.png"):
        scenes.write_image(tmp_path / name, np.zeros((32, 32, 3), np.uint8))
    result = cpu.attempt(tmp_path, *square_finder, "--save-labels", tmp_path / "labels")

    assert_error(result, 1, "io.would_overwrite", "a.png", "a.txt")
    assert np.loadtxt(tmp_path / "labels/a.txt").shape == (2, 5)
    assert (tmp_path / "labels/b.v2.txt").read_text() == ""


def test_crops_show_their_objects_with_nothing_drawn(zerohop, clip, square_finder, tmp_path):
    outputs = ["--save-crops", tmp_path / "crops", "-o", f"{tmp_path}/drawn/"]
    frames = zerohop.frames(clip, *square_finder, "--track", *outputs)

    assert len(files_in(tmp_path / "crops")) == 2 * scenes.FRAMES
    for frame in frames:
        for item in frame["objects"]:
            name = f"{item['label']}/{frame['frame']:06}-{item['track']}.jpg"
            crop = scenes.read_image(tmp_path / "crops" / name)
            left, top = (int(edge) // 2 * 2 for edge in item["box"][:2])
            assert crop.shape[1::-1] == pytest.approx(rectangle(item)[2:], abs=3)
            source = scenes.squares(frame["frame"])[top:, left:][: crop.shape[0], : crop.shape[1]]
            assert np.median(np.abs(crop.astype(int) - source)) < 6


def test_a_label_cannot_lead_crops_out_of_their_folder(cpu, still, square_finder, tmp_path):
    (tmp_path / "names.txt").write_text("../up\n..\n")
    options = ["--labels", tmp_path / "names.txt", "--save-crops", tmp_path / "crops"]
    frames = cpu.frames(still, *square_finder, *options)

    assert {item["label"] for item in frames[0]["objects"]} == {"../up", ".."}
    folders = {name.rpartition("/")[0] for name in files_in(tmp_path)}
    assert folders == {"", "crops/.._up", "crops/1"}


def test_boxes_of_every_size_and_at_every_edge_are_cropped(zerohop, textures, tmp_path):
    toy_models.random_yolox(tmp_path / "model.onnx")
    options = ["--max-det", "40", "--save-crops", tmp_path / "crops"]
    frames = zerohop.frames(textures, "--model", tmp_path / "model.onnx", *options)
    sizes = {
        f"{item['label']}/{frame['width']}.png-{place}.jpg": rectangle(item)[2:]
        for frame in frames
        for place, item in enumerate(frame["objects"], 1)
        if min(rectangle(item)[2:]) >= 1
    }
    assert len(sizes) > 100
    assert files_in(tmp_path / "crops") == set(sizes)
    for name, size in sizes.items():
        assert scenes.read_image(tmp_path / "crops" / name).shape[1::-1] == pytest.approx(
            size, abs=3
        )


def test_a_file_of_names_is_checked_and_kept(cpu, still, square_finder, tmp_path):
    names = tmp_path / "names.txt"
    names.write_text("a\nb\nc\n")
    job = [still, *square_finder, "--labels", names]
    assert_error(cpu.attempt(*job), 1, "model.labels", "3 labels", "2 classes")
    names.write_text("a\nb\n")
    assert_error(cpu.attempt(*job, "-o", names), 1, "io.would_overwrite", "names.txt")
    assert names.read_text() == "a\nb\n"


def test_a_saved_pipeline_writes_the_same_files(cpu, still, square_finder, tmp_path):
    out, pipeline = tmp_path / "out", tmp_path / "job.json"
    outputs = ["-o", out / "x.json", "--save-labels", out / "l", "--save-crops", out / "c"]
    cpu.run(still, *square_finder, *outputs, "--save-conf", "--save-pipeline", pipeline)
    first = {name: (out / name).read_bytes() for name in files_in(out)}
    shutil.rmtree(out)

    assert program.call("run", pipeline).returncode == 0
    assert {name: (out / name).read_bytes() for name in files_in(out)} == first
    assert len(first) == 4
