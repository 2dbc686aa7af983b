"""Lines, zones, blurring, mosaics and clips, on files."""

import json
import time
from pathlib import Path

import numpy as np
import pytest

import program
import scenes
import toy_models
from loopback import until
from program import read_lines

# The red square goes right along y = 52 from x = 40, and the green one left along 132 from 260.
LINE = "gate=96,0,96,192"


def pictures_in(folder):
    return [scenes.read_image(path).astype(int) for path in sorted(folder.glob("*.jpg"))]


def checksums(video):
    """Of each decoded picture, in the order of showing."""
    raw = scenes.ffmpeg("-i", video, "-vsync", "passthrough", "-f", "rawvideo", "-")
    return [hash(row.tobytes()) for row in np.frombuffer(raw, np.uint8).reshape(-1, 320 * 288)]


def test_lines_and_zones_count_by_class_and_direction(zerohop, clip, square_finder, tmp_path):
    regions = ["--line", LINE, "--line", "0.65,0,0.65,1:green", "--line", "other=96,0,96,192:green"]
    regions += ["--zone", "patch=70,0,118,0,118,100,70,100", "--zone", "all=0,0,1,0,1,1,0,1"]
    files = ["--events", tmp_path / "events.jsonl", "--report", tmp_path / "report.json"]
    result = zerohop.run(clip, *square_finder, *regions, *files, "-o", "-")
    frames, events = read_lines(result.stdout), read_lines((tmp_path / "events.jsonl").read_text())

    seen = [(one["region"], one["event"], one["label"], one.get("direction")) for one in events]
    assert sorted((one for one in seen if one[0] != "all"), key=lambda one: one[0]) == [
        ("gate", "cross", "red", "out"),
        ("line2", "cross", "green", "in"),
        ("patch", "enter", "red", None),
        ("patch", "leave", "red", None),
    ]
    assert [
        (frame["frame"], event["region"]) for frame in frames for event in frame.get("events", [])
    ] == [(event["frame"], event["region"]) for event in events]
    assert [frames[index]["occupancy"] for index in (0, 15, 29)] == [
        {"patch": 0, "all": 0},
        {"patch": 1, "all": 2},
        {"patch": 0, "all": 2},
    ]
    counts = {
        one["region"]: one for one in json.loads((tmp_path / "report.json").read_text())["counts"]
    }
    totals = {name: (count["in"], count["out"]) for name, count in counts.items()}
    assert totals == {
        "gate": (0, 1),
        "line2": (1, 0),
        "other": (0, 0),
        "patch": (1, 1),
        "all": (2, 0),
    }
    # 48 pixels at 40 a second, by a detector that moves in steps of 16.
    assert counts["patch"]["dwell_seconds"] == pytest.approx(1.2, abs=0.41)
    assert [one["dwell_seconds"] for one in counts["all"]["occupants"]] == [2.9, 2.9]
    assert "line gate, red: 0 in, 1 out" in result.stderr


def test_a_region_may_belong_to_one_stream(cpu, clip, camera_clip, square_finder):
    arguments = [clip, camera_clip, *square_finder, "--events", "-", "--line"]
    assert [one["name"] for one in read_lines(cpu.run(*arguments, LINE + "@camera").stdout)] == [
        "camera"
    ]
    assert "name one of camera, squares" in cpu.attempt(*arguments, LINE + "@yard").stderr


def test_regions_are_drawn_and_saved(zerohop, clip, square_finder, tmp_path):
    regions = ["--line", "300,20,300,180", "--zone", "20,150,120,150,120,180,20,180"]
    saving = ["-o", f"{tmp_path}/out/", "--save-pipeline", tmp_path / "saved.json"]
    zerohop.run(clip, *square_finder, *regions, *saving)
    picture = pictures_in(tmp_path / "out")[5]
    yellow, cyan, ground = (250, 204, 21), (34, 211, 238), (60, 60, 60)
    for (x, y), colour in [
        ((300, 60), yellow),
        ((294, 100), yellow),
        ((60, 180), cyan),
        ((60, 168), ground),
        ((308, 100), ground),
    ]:
        assert np.abs(picture[y, x] - colour).max() < 70, (x, y)
    # The captions, with dark letters in them.
    for tab, colour in [(picture[4:18, 230:316], yellow), (picture[134:148, 22:64], cyan)]:
        assert 0.4 < (np.abs(tab - colour).max(2) < 50).mean() < 0.95

    for path in (tmp_path / "out").iterdir():
        path.unlink()
    assert program.call("run", tmp_path / "saved.json").returncode == 0
    assert np.array_equal(pictures_in(tmp_path / "out")[5], picture)


@pytest.mark.parametrize("options", [[], ["--track"], ["--track", "--detect-every", "3"]])
def test_blur_hides_an_object_from_its_first_frame(zerohop, square_finder, tmp_path, options):
    """The squares have fine stripes, and come late, so their tracks are not confirmed at once."""
    (tmp_path / "in").mkdir()
    for frame in range(9):
        picture = scenes.squares(2) if frame >= 3 else np.full((192, 320, 3), 60, np.uint8)
        picture[:, ::2] = np.minimum(picture[:, ::2].astype(int) + 60, 255)
        scenes.write_image(tmp_path / f"in/{frame}.png", picture)
    frames = zerohop.frames(
        tmp_path / "in", *square_finder, *options, "--blur", "red", "-o", f"{tmp_path}/out/"
    )

    def stripes(picture, centre):
        x, y = centre
        return np.median(np.abs(np.diff(picture[y - 4 : y + 4, x - 6 : x + 6].mean(2), axis=1)))

    red, green = scenes.centres(2)
    pictures = pictures_in(tmp_path / "out")
    assert stripes(pictures[2], red) > 30
    for picture, frame in zip(pictures[3:], frames[3:], strict=True):
        # Between its frames the detector sees nothing, and no track is there to predict.
        if "--detect-every" not in options or frame["frame"] % 3 == 0 or frame["objects"]:
            assert stripes(picture, red) < 3, frame
        assert stripes(picture, green) > 30
    plain = zerohop.frames(tmp_path / "in", *square_finder, *options)
    assert frames == plain


def test_blur_shows_no_weak_boxes(cpu, textures, tmp_path):
    toy_models.random_yolov8(tmp_path / "model.onnx")
    arguments = [textures, "--model", tmp_path / "model.onnx", "--conf", "0.6"]
    assert cpu.frames(*arguments, "--blur", "0", "-o", f"{tmp_path}/out/") == cpu.frames(*arguments)


def test_a_mosaic_tiles_all_streams(zerohop, tmp_path):
    colours = [(200, 40, 40), (40, 190, 60), (50, 60, 210)]
    sources = [tmp_path / f"{index}.mp4" for index in range(3)]
    for source, colour, count, width in zip(
        sources, colours, (6, 4, 6), (320, 320, 96), strict=True
    ):
        scenes.write_video(source, [np.full((192, width, 3), colour, np.uint8)] * count)
    outputs = [
        "-o",
        tmp_path / "all.mp4",
        "-o",
        f"{tmp_path}/all/",
        "--report",
        tmp_path / "report.json",
    ]
    frames = zerohop.copy(*sources, "--mosaic", "--mosaic-size", "640x384", *outputs)

    assert len(frames) == json.loads((tmp_path / "report.json").read_text())["frames"] == 16
    track, times = scenes.probe(tmp_path / "all.mp4")
    assert (track["width"], track["height"]) == (640, 384)
    assert times == pytest.approx([index / 10 for index in range(6)])
    picture = pictures_in(tmp_path / "all")[-1]
    black = (0, 0, 0)
    for (x, y), colour in zip(
        [(160, 96), (480, 96), (160, 288), (60, 288), (480, 288)],
        [*colours, black, black],
        strict=True,
    ):
        assert np.abs(picture[y, x] - colour).max() < 12, (x, y)


@pytest.mark.parametrize("pace", [[], ["--realtime", "--max-lag", "2"]])
def test_a_clip_holds_the_very_frames_around_its_event(zerohop, square_finder, tmp_path, pace):
    source = tmp_path / "yard.mp4"
    scenes.write_video(source, [scenes.squares(frame) for frame in range(34)], "-g", "5")
    clips = ["--clips", tmp_path / "clips", "--clip-before", "0.6", "--clip-after", "0.8"]
    result = zerohop.run(source, *square_finder, *pace, "--line", LINE, *clips, "--events", "-")
    (event,) = read_lines(result.stdout)

    assert [str(path) for path in (tmp_path / "clips/yard").iterdir()] == [event["clip"]]
    saved, original = checksums(event["clip"]), checksums(source)
    first = original.index(saved[0])
    assert saved == original[first : first + len(saved)]
    assert event["frame"] - 11 < first <= event["frame"] - 6
    assert event["frame"] + 8 <= first + len(saved) - 1 < event["frame"] + 13
    assert scenes.probe(event["clip"])[1] == pytest.approx(
        [n / 10 for n in range(len(saved))], abs=1e-3
    )


def test_events_close_together_share_a_clip(cpu, camera_clip, square_finder, tmp_path):
    lines = ["--line", "64,0,64,192", "--line", "80,0,80,192", "--line", "128,0,128,192:red"]
    clips = ["--clips", tmp_path, "--clip-before", "0", "--clip-after", "0.5"]
    events = read_lines(
        cpu.run(camera_clip, *square_finder, *lines, *clips, "--events", "-").stdout
    )
    assert events[0]["clip"] == events[1]["clip"] != events[2]["clip"]
    assert len(list((tmp_path / "camera").iterdir())) == 2


def test_a_cameras_clip_is_saved_though_the_camera_dies(cpu, peers, square_finder, tmp_path):
    source = tmp_path / "source.mp4"
    scenes.write_video(source, [scenes.squares(frame) for frame in range(30)], "-g", "5")
    server = peers.camera_server()
    feeder = peers.feed(server.url("yard"), source)
    clips = ["--clips", tmp_path / "clips", "--clip-before", "0.5", "--clip-after", "2"]
    job = peers.run(cpu, f"../yard={server.url('yard')}", *square_finder, "--line", LINE, *clips)
    (event, *_) = until(
        lambda: [event for frame in job.frames() for event in frame.get("events", [])]
    )
    feeder.end()
    (clip,) = until(lambda: list((tmp_path / "clips").glob("*/*.mp4")))
    assert str(clip) == event["clip"]
    assert set(checksums(clip)) <= set(checksums(source))
    assert len(scenes.probe(clip)[1]) >= 5


def test_a_clip_does_not_reach_back_over_an_outage(
    cpu, peers, camera_clip, square_finder, tmp_path
):
    server = peers.camera_server()
    feeder = peers.feed(server.url("yard"), camera_clip)
    clips = ["--clips", tmp_path / "clips", "--clip-before", "1.5", "--clip-after", "0.3"]
    job = peers.run(cpu, server.url("yard"), *square_finder, "--zone", "0,0,1,0,1,1,0,1", *clips)
    job.await_frames(10)
    feeder.end()
    time.sleep(2.5)
    peers.feed(server.url("yard"), camera_clip)

    def leaving():
        events = [event for frame in job.frames() for event in frame.get("events", [])]
        return [event for event in events if event["event"] == "leave"]

    clip = Path(until(leaving)[0]["clip"])
    until(clip.exists)
    assert np.diff(scenes.probe(clip)[1]).max() < 0.5


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--line", "1,2,3"], "is no line"),
        (["--line", "1,2,3,x"], "is no line"),
        (["--line", "5,5,5,5"], "has no length"),
        (["--line", "0,0,nan,5"], "has a point at"),
        (["--zone", "1,2,3,4"], "is no zone"),
        (["--zone", "0,0,5,5,9,9"], "has no area"),
        (["--line", "a=0,0,5,5", "--zone", "a=0,0,5,5,0,9"], "twice"),
        (["--line", "0,0,5,5:blue"], "no class 'blue'"),
        (["--blur", "blue", "-o", "out.mp4"], "no class 'blue'"),
        (["--blur", "red", "--classes", "green", "-o", "out.mp4"], "leaves out 'red'"),
        (["--line", "0,0,5,5:red", "--classes", "green"], "leaves out 'red'"),
        (["--blur", "red"], "none is written"),
        (["--mosaic"], "none is written"),
        (["--clips", "clips"], "no events"),
        (["--passthrough"], "nowhere"),
        (["--passthrough", "--blur", "red", "-o", "rtp://127.0.0.1:9"], "as it came"),
        (["-o", "ftp://127.0.0.1/x"], "cannot tell what to send"),
    ],
)
def test_what_cannot_work_is_refused_at_once(cpu, clip, square_finder, tmp_path, arguments, words):
    result = cpu.attempt(clip, *square_finder, *arguments, cwd=tmp_path)
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
    assert list(tmp_path.iterdir()) == []
