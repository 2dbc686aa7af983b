"""Pipelines of models: second stages, tiles, and frames that are only predicted."""

import csv
import json
import re

import numpy as np
import pytest
from pycocotools import mask as coco_mask

import program
import scenes
import task_models
from test_errors import assert_error


@pytest.fixture
def namer(tmp_path):
    task_models.colour_namer(tmp_path / "namer.onnx")
    (tmp_path / "names.txt").write_text("reddish\ngreenish\nbluish\n")
    return ["--then", tmp_path / "namer.onnx", "--then-labels", tmp_path / "names.txt"]


@pytest.fixture
def embedder(tmp_path):
    task_models.colour_namer(tmp_path / "embedder.onnx", "embedding")
    return ["--then", tmp_path / "embedder.onnx"]


def objects_in(frames):
    return [item for frame in frames for item in frame["objects"]]


def test_each_object_gets_the_class_of_its_own_crop(zerohop, clip, square_finder, namer, tmp_path):
    table = tmp_path / "found.csv"
    found = objects_in(zerohop.frames(clip, clip, *square_finder, *namer, "-o", table))
    assert len(found) >= 4 * scenes.FRAMES
    pairs = {(item["label"], item["classes"][0]["label"]) for item in found}
    assert pairs == {("red", "reddish"), ("green", "greenish")}
    rows = csv.DictReader(table.read_text().splitlines())
    assert [row["then_label"] for row in rows] == [item["classes"][0]["label"] for item in found]


def test_stages_add_up_and_can_be_for_some_classes(zerohop, still, square_finder, namer, embedder):
    stages = [*namer, *namer, *embedder, "--then-on", "green"]
    by_label = {
        item["label"]: item for item in objects_in(zerohop.frames(still, *square_finder, *stages))
    }
    assert by_label["red"].keys() == {"class", "label", "score", "box"}
    green = by_label["green"]
    assert [one.get("classifier", 0) for one in green["classes"]] == [0, 0, 0, 1, 1, 1]
    assert np.argmax(green["embedding"]) == 1


def test_a_second_stage_keeps_the_masks_and_the_batch_changes_nothing(
    cpu, textures, namer, tmp_path
):
    task_models.yolo(tmp_path / "model.onnx", masks=True, pose=3)
    first = [textures, "--model", tmp_path / "model.onnx", "--track"]
    staged = cpu.frames(*first, *namer, "--batch", "4")
    assert cpu.frames(*first, *namer, "--batch", "1") == staged
    classes = [item.pop("classes", None) for item in objects_in(staged)]
    assert sum(map(bool, classes)) > 20
    assert staged == cpu.frames(*first, "--batch", "4")


@pytest.mark.parametrize(("seconds", "looks"), [("0", 30), ("0.95", 3), ("100", 1)])
def test_a_track_keeps_its_result_for_a_while(
    zerohop, square_finder, embedder, tmp_path, seconds, looks
):
    pictures = [scenes.squares(0) for _ in range(scenes.FRAMES)]
    for index, picture in enumerate(pictures):
        picture[..., 2] = 6 * index
    scenes.write_video(tmp_path / "bluer.mp4", pictures)
    options = [*square_finder, "--track", *embedder, "--then-every", seconds]
    reds = [
        item
        for item in objects_in(zerohop.frames(tmp_path / "bluer.mp4", *options))
        if item["label"] == "red"
    ]
    assert len(reds) == scenes.FRAMES
    assert len({tuple(item["embedding"]) for item in reds}) == looks


def absence(folder, comes_back_as):
    """A red square is there for a second, gone for three, and then somewhere else."""
    pictures = np.full((55, scenes.HEIGHT, scenes.WIDTH, 3), 60, np.uint8)
    pictures[:10, 32:64, 32:64] = (230, 20, 20)
    pictures[40:, 128:160, 224:256] = comes_back_as
    scenes.write_video(folder / "absence.mp4", list(pictures))
    return folder / "absence.mp4"


@pytest.mark.parametrize(
    ("colour", "options", "tracks"),
    [
        ((230, 20, 20), [], {1}),
        ((230, 20, 230), [], {1, 2}),
        ((230, 20, 20), ["--reid-seconds", "2"], {1, 2}),
        ((230, 20, 20), ["--reid-seconds", "0"], {1, 2}),
    ],
)
def test_an_object_that_looks_the_same_gets_its_id_back(
    zerohop, square_finder, embedder, tmp_path, colour, options, tracks
):
    frames = zerohop.frames(
        absence(tmp_path, colour), *square_finder, "--track", *embedder, *options
    )
    assert frames[-1]["objects"]
    assert {item["track"] for item in objects_in(frames)} == tracks


def test_tiles_find_small_objects_once_each(zerohop, square_finder, tmp_path):
    picture = np.full((400, 900, 3), 60, np.uint8)
    # Some lie on each seam, and some where two tiles overlap.
    corners = [(x, y) for x in range(4, 880, 67) for y in range(6, 380, 61)]
    for x, y in corners:
        picture[y : y + 16, x : x + 16] = (230, 20, 20)
    scenes.write_image(tmp_path / "wide.png", picture)
    assert objects_in(zerohop.frames(tmp_path / "wide.png", *square_finder)) == []

    inputs = [tmp_path / "wide.png"] * 3
    frames = zerohop.frames(*inputs, *square_finder, "--tile", "160", "--batch", "5")
    centres = np.array([item["box"] for item in frames[0]["objects"]]).reshape(-1, 2, 2).mean(1)
    distances = np.abs(centres[:, None] - (np.array(corners) + 8)).max(2)
    assert sorted(distances.argmin(1)) == list(range(len(corners)))
    assert distances.min(1).max() <= 6
    assert frames[0]["objects"] == frames[1]["objects"] == frames[2]["objects"]
    scores = [item["score"] for item in frames[0]["objects"]]
    assert scores == sorted(scores, reverse=True)


def test_a_tiles_objects_keep_their_masks_and_keypoints(zerohop, textures, tmp_path):
    task_models.yolo(tmp_path / "model.onnx", masks=True, pose=3)
    model = ["--model", tmp_path / "model.onnx"]
    scenes.write_image(tmp_path / "corner.png", scenes.read_image(textures / "321.png")[:160, :160])
    (tiled,) = zerohop.frames(textures / "321.png", *model, "--tile", "160", "--max-det", "2000")
    (alone,) = zerohop.frames(tmp_path / "corner.png", *model, "--max-det", "2000")

    def by_pose(frame):
        return {
            str(item["keypoints"]): int(coco_mask.area(item["mask"])) for item in frame["objects"]
        }

    shared = by_pose(tiled).items() & by_pose(alone).items()
    assert sum(area > 0 for _, area in shared) > 5


def test_frames_between_detections_are_predicted(zerohop, clip, square_finder):
    frames = zerohop.frames(clip, *square_finder, "--track", "--detect-every", "3")
    assert [frame["frame"] for frame in frames] == list(range(scenes.FRAMES))
    for frame in frames:
        objects = sorted(frame["objects"], key=lambda item: item["class"])
        assert ["predicted" in item for item in objects] == [frame["frame"] % 3 != 0] * 2
        centres = np.array([item["box"] for item in objects]).reshape(2, 2, 2).mean(1)
        assert np.abs(centres - scenes.centres(frame["frame"])).max() < 16
    assert {item["track"] for item in objects_in(frames)} == {1, 2}
    red = [min(frame["objects"], key=lambda item: item["class"])["box"][0] for frame in frames]
    assert red[25] < red[26]

    dropped = zerohop.frames(clip, *square_finder, "--track", "--max-fps", "3.34")
    assert [frame["objects"] for frame in dropped] == [frame["objects"] for frame in frames[::3]]


def test_a_pipeline_file_holds_every_stage(cpu, clip, square_finder, namer, tmp_path):
    stages = ["--track", "--tile", "200", "--detect-every", "2", *namer, "--then-every", "0.5"]
    expected = cpu.frames(clip, *square_finder, *stages, "--save-pipeline", tmp_path / "job.json")
    assert program.read_lines(program.call("run", tmp_path / "job.json").stdout) == expected
    types = [node["type"] for node in json.loads((tmp_path / "job.json").read_text())["nodes"]]
    assert types[1:4] == ["predict", "track", "second_stage"]


@pytest.mark.parametrize(
    ("options", "code", "word"),
    [
        (["--detect-every", "2"], "misconfig.usage", "--track"),
        (["--detect-every", "0"], "misconfig.option", "1 to"),
        (["--tile", "8"], "misconfig.option", "tile"),
        (["--tile", "64", "--tile-overlap", "1"], "misconfig.option", "overlap"),
        (["--then-on", "red"], "misconfig.usage", "--then"),
    ],
)
def test_stages_that_make_no_sense_are_refused(cpu, still, square_finder, options, code, word):
    assert_error(cpu.attempt(still, *square_finder, *options), 2, code, word)


def test_a_second_stage_must_suit_the_first(cpu, still, square_finder, namer):
    result = cpu.attempt(still, *square_finder, "--then", square_finder[1])
    assert_error(result, 2, "misconfig.option", "classify or embed")
    result = cpu.attempt(still, *square_finder, *namer, "--then-on", "blue")
    assert result.returncode == 2
    assert re.search(r"error\[misconfig.option\]: .*'blue'.*red, green", result.stderr)
