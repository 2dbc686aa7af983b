"""zerohop.run, against the command."""

import json
import os
import shutil

import numpy as np
import pytest

import scenes
import task_models
import zerohop
from program import Program
from raising import fails_with


@pytest.fixture
def command(device, cache, squares_model):
    def frames(*arguments):
        return Program(device, cache).frames(*arguments, "--model", squares_model, "--iou", "0.05")

    return frames


def test_frames_hold_what_the_command_prints(clip, squares_model, cache, device, command):
    options = {"iou": 0.05, "cache_folder": cache, "device": device}
    frames = list(zerohop.run([clip, str(clip)], squares_model, track=True, **options))
    lines = command(clip, clip, "--track")

    assert [json.loads(frame.to_json()) for frame in frames] == lines
    assert sum(len(line["objects"]) for line in lines) > 100
    for frame, line in zip(frames, lines, strict=True):
        objects = line["objects"]
        assert (frame.stream, frame.frame, frame.source) == (
            line["stream"],
            line["frame"],
            str(clip),
        )
        assert (frame.time, frame.size) == (pytest.approx(line["time"]), (320, 192))
        boxes = np.reshape([one["box"] for one in objects], (-1, 4))
        np.testing.assert_allclose(frame.boxes, boxes, atol=0.06)
        np.testing.assert_allclose(frame.scores, [one["score"] for one in objects], atol=0.001)
        assert frame.class_ids.tolist() == [one["class"] for one in objects]
        assert frame.track_ids.tolist() == [one["track"] for one in objects]
        assert frame.predicted.tolist() == [one.get("predicted", False) for one in objects]
        assert frame.labels == [one["label"] for one in objects]


def test_every_frame_of_a_long_video_can_be_kept(long_clip, model, device):
    frames = list(zerohop.run(long_clip, model, track=True, device=device))
    assert [frame.frame for frame in frames] == list(range(3000))
    for frame in frames[5::300]:
        centres = (frame.boxes[:, :2] + frame.boxes[:, 2:]) / 2
        for expected in scenes.centres(frame.frame % scenes.FRAMES):
            assert np.abs(centres - expected).max(axis=1).min() < 17


def test_images_are_the_frames_in_rgb_and_may_all_be_kept(clip, model, device):
    frames = list(zerohop.run(clip, model, images=True, device=device))
    for frame in frames:
        assert np.abs(np.asarray(frame.image).astype(int) - scenes.squares(frame.frame)).mean() < 2
    assert next(zerohop.run(clip, model, device=device)).image is None


def test_outputs_are_the_commands_and_only_draw_marks_the_images(
    clip, model, device, command, tmp_path
):
    names = ["out.jsonl", "out.csv", "out.mp4"]
    own, expected = tmp_path / "own", tmp_path / "expected"
    options = {"track": True, "images": True, "device": device}
    plain = list(zerohop.run(clip, model, output=[own / name for name in names], **options))
    command(clip, "--track", *(word for name in names for word in ("-o", expected / name)))
    for name in names:
        assert (own / name).read_bytes() == (expected / name).read_bytes()

    drawn = list(zerohop.run(clip, model, draw=True, **options))
    for frames, is_marked in [(plain, False), (drawn, True)]:
        changed = np.abs(frames[9].image.numpy().astype(int) - scenes.squares(9)).max(axis=2) > 120
        assert (changed.sum() > 300) == is_marked


def test_regions_give_the_commands_events(clip, model, device, command):
    regions = [
        zerohop.Line("gate", (100, 0), (100, 192), classes=[0]),
        zerohop.Zone("east", [(200, 0), (320, 0), (320, 192), (200, 192)]),
    ]
    with zerohop.run(clip, model, regions=regions, device=device) as run:
        frames = list(run)
    lines = command(
        clip, "--line", "gate=100,0,100,192:0", "--zone", "east=200,0,320,0,320,192,200,192"
    )

    assert [json.loads(frame.to_json()) for frame in frames] == lines
    assert {event.region for frame in frames for event in frame.events} == {"gate", "east"}
    gate = next(count for count in run.stats().counts if count.name == "gate")
    assert gate.totals.went_in + gate.totals.went_out == 1


def test_a_name_that_is_not_utf8_comes_back_as_it_went_in(clip, model, tmp_path):
    path = shutil.copy(clip, tmp_path / os.fsdecode(b"caf\xe9 \xc3\xa9.mp4"))
    frame = next(zerohop.run(path, model))
    assert frame.source == str(path)
    assert frame.to_arrow()["source"][0].as_py().endswith("caf\ufffd \xe9.mp4")
    with fails_with("io.not_found", f"{path}x"):
        zerohop.run(f"{path}x", model)


def test_a_bad_input_costs_only_its_own_stream(clip, model, tmp_path):
    whole = tmp_path / "whole.mp4"
    scenes.ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", whole)
    cut = tmp_path / "cut.mp4"
    cut.write_bytes(whole.read_bytes()[: whole.stat().st_size * 3 // 4])
    frames = []
    with pytest.warns(RuntimeWarning, match="cut.mp4' gave"), fails_with("codec.damaged"):
        frames += zerohop.run([cut, clip], model)
    assert sum(frame.stream == 1 for frame in frames) == scenes.FRAMES
    assert 0 < sum(frame.stream == 0 for frame in frames) < scenes.FRAMES


def test_a_camera_is_read_and_its_password_is_kept_out(peers, camera_clip, model):
    server = peers.camera_server("secret")
    peers.feed(server.url("gate"), camera_clip)
    with zerohop.run(server.url("gate", "admin:secret@"), model, max_frames=5) as run:
        frames = list(run)
    assert len(frames) == 5
    assert frames[0].capture_time > 1.7e9
    assert "secret" not in repr(frames) + repr(run.stats())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"device": "gpu"}, "'gpu' is not a device"),
        ({"device": "cpu,cuda:0"}, "cannot be spread"),
        ({"batch": 0}, "batch size"),
        ({"batch": "many"}, "batch cannot be 'many'"),
        ({"images": "gpu"}, "images cannot be 'gpu'"),
        ({"draw": True}, "images=True"),
        ({"detect_every": 3}, "track=True"),
        ({"output": "out.avi"}, "out.avi"),
        ({"backend": "torch"}, "use one of 'auto', 'native'"),
        ({"classes": ["blue"]}, "blue"),
    ],
)
def test_a_wrong_option_is_named(clip, squares_model, options, words):
    with fails_with("misconfig.option", words):
        zerohop.run(clip, squares_model, **options)


def test_options_that_nothing_would_heed_are_refused(clip, model, tmp_path):
    with fails_with("misconfig.option", "confidence"):
        zerohop.run(clip, model, confidence=0.5)
    task_models.colour_namer(tmp_path / "namer.onnx")
    with fails_with("misconfig.option", "finds none"):
        zerohop.run(clip, tmp_path / "namer.onnx", track=True)
