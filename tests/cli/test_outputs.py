import csv
import json
import os
import pty
import shutil
import signal
import subprocess

import numpy as np
import pytest

import program
import scenes
import toy_models


def centre_of(item):
    x1, y1, x2, y2 = item["box"]
    return (x1 + x2) / 2, (y1 + y2) / 2


def test_tracked_objects_follow_the_squares(zerohop, clip, square_finder):
    frames = zerohop.frames(clip, *square_finder, "--track")

    assert len(frames) == scenes.FRAMES
    for number, frame in enumerate(frames):
        objects = sorted(frame.pop("objects"), key=lambda item: item["class"])
        place = {"stream": 0, "source": str(clip), "frame": number, "time": number / 10}
        assert frame == {**place, "width": scenes.WIDTH, "height": scenes.HEIGHT}
        assert [item["label"] for item in objects] == ["red", "green"]
        assert np.allclose([centre_of(item) for item in objects], scenes.centres(number), atol=9)
        if number == 0:
            first_ids = [item["track"] for item in objects]
        assert [item["track"] for item in objects] == first_ids
    assert sorted(first_ids) == [1, 2]


def test_options_choose_the_objects(cpu, still, square_finder):
    def labels(*options):
        frames = cpu.frames(still, *square_finder, *options)
        return sorted(item["label"] for item in frames[0]["objects"])

    assert labels() == ["green", "red"]
    assert labels("--classes", "green") == ["green"]
    assert labels("--classes", "0,green") == ["green", "red"]
    assert len(labels("--max-det", "1")) == 1
    assert labels("--conf", "1") == []


def test_csv_holds_the_same_objects_and_labels_stay_text(cpu, still, tmp_path):
    model = tmp_path / "model.onnx"
    toy_models.square_finder(model, names=repr({0: "=1+1", 1: 'a "b", 猫\n'}))
    frames = cpu.frames(still, "--model", model, "--iou", "0.05", "-o", tmp_path / "out.csv")

    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    objects = frames[0]["objects"]
    assert {item["label"] for item in objects} == {"=1+1", 'a "b", 猫\n'}
    assert {row["label"] for row in rows} == {"'=1+1", 'a "b", 猫\n'}
    boxes = [[float(row[key]) for key in ("x1", "y1", "x2", "y2")] for row in rows]
    assert boxes == [item["box"] for item in objects]


def test_several_inputs_are_interleaved_and_get_their_own_pictures(
    zerohop, clip, still, square_finder, tmp_path
):
    other = shutil.copy(clip, tmp_path / "other.mp4")
    outputs = ["-o", tmp_path / "new/out.mp4", "-o", f"{tmp_path}/frames/"]
    frames = zerohop.frames(clip, still, other, *square_finder, "--max-frames", "3", *outputs)

    order = [(frame["frame"], frame["stream"]) for frame in frames]
    assert order == [(0, 0), (0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 2)]
    videos = {path.name: len(scenes.probe(path)[1]) for path in (tmp_path / "new").iterdir()}
    assert videos == {"out-squares-0.mp4": 3, "out-squares-1.mp4": 1, "out-other.mp4": 3}
    assert (tmp_path / "frames/squares-1/squares.jpg").exists()
    names = sorted(path.name for path in (tmp_path / "frames/other").iterdir())
    assert names == ["000000.jpg", "000001.jpg", "000002.jpg"]


def test_pictures_show_the_boxes_and_leave_the_rest(zerohop, clip, square_finder, tmp_path):
    outputs = ["-o", tmp_path / "out.mp4", "-o", f"{tmp_path}/frames/"]
    frames = zerohop.frames(clip, *square_finder, "--classes", "red", *outputs)
    x1, y1, x2, _ = map(int, frames[0]["objects"][0]["box"])

    video = scenes.first_picture(tmp_path / "out.mp4", tmp_path)
    for picture in video, scenes.read_image(tmp_path / "frames/000000.jpg"):
        change = np.abs(picture.astype(int) - scenes.squares(0)).max(2)
        assert change[y1 - 12 : y1 + 2, x1:x2].mean() > 80
        assert change[100:, :200].max() <= 4


def test_video_is_browser_h264_at_the_sources_times(zerohop, tmp_path):
    source = tmp_path / "uneven.mkv"
    uneven = ["-vf", r"select=not(between(n\,3\,6))", "-fps_mode", "vfr"]
    scenes.write_video(source, [scenes.patches()] * 12, *uneven, rate="30000/1001")
    frames = zerohop.copy(source, "-o", tmp_path / "out.mp4")

    expected = scenes.probe(source)[1]
    track, times = scenes.probe(tmp_path / "out.mp4")
    assert len(expected) == 8
    assert times == pytest.approx(expected, abs=1e-6)
    assert [frame["time"] for frame in frames] == pytest.approx(expected, abs=1e-6)
    assert (track["codec_name"], track["pix_fmt"]) == ("h264", "yuv420p")
    picture = scenes.first_picture(tmp_path / "out.mp4", tmp_path)
    scenes.assert_same_patches(picture, scenes.first_picture(source, tmp_path), 5)


def test_runs_repeat_byte_for_byte_in_any_company(zerohop, clip, still, square_finder, tmp_path):
    def outputs_of(name, *inputs):
        folder = tmp_path / name
        options = ["--track", "-o", f"{folder}/", "-o", folder / "out.mp4"]
        frames = zerohop.frames(*inputs, *square_finder, *options)
        files = {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
        return [frame for frame in frames if frame["stream"] == 0], files

    first = outputs_of("first", clip)
    assert len(first[1]) == scenes.FRAMES + 1
    assert outputs_of("mapped", clip, "--memory", "mapped") == first
    assert outputs_of("company", clip, still, clip)[0] == first[0]


def test_report_accounts_for_the_run(zerohop, clip, square_finder, tmp_path):
    outputs = ["-o", f"{tmp_path}/frames/", "--report", tmp_path / "report.json"]
    zerohop.run(clip, *square_finder, "--track", *outputs)
    report = json.loads((tmp_path / "report.json").read_text())

    assert (report["frames"], report["objects"]) == (scenes.FRAMES, 2 * scenes.FRAMES)
    assert report["fps"] == pytest.approx(report["frames"] / report["run_seconds"])
    assert 0 < report["latency_ms"]["p50"] <= report["latency_ms"]["max"]
    stages = {stage["name"]: stage for stage in report["stages"]}
    assert {"decode", "preprocess", "network", "track", "draw", "write jpeg"} <= set(stages)
    assert {stage["frames"] for stage in stages.values()} == {scenes.FRAMES}
    assert sum(stage["share"] for stage in stages.values()) == pytest.approx(1)
    assert report["hot_allocations"] == {"device": 0, "pinned": 0, "host": 0}
    chosen = {choice["choice"] for choice in report["choices"]}
    on_gpu, on_cpu = {"cuda:0", "nvdec", "native", "cuda"}, {"cpu", "software", "onnxruntime"}
    assert chosen >= (on_gpu if zerohop.device == "cuda" else on_cpu)


def test_interrupting_finishes_every_output(zerohop, square_finder, tmp_path):
    source = tmp_path / "long.mp4"
    scenes.write_video(source, [scenes.squares(frame % 30) for frame in range(1000)])
    outputs = ["-o", "-", "-o", tmp_path / "out.mp4"]
    command = [program.PATH, *zerohop.arguments(source, *square_finder, *outputs)]
    # The run cannot get far ahead, because it waits when the pipe is full.
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, pipesize=4096) as process:
        text = process.stdout.readline()
        process.send_signal(signal.SIGINT)
        text += process.stdout.read()

    frames = [frame["frame"] for frame in program.read_lines(text)]
    assert process.returncode == 130
    assert 0 < len(frames) < 1000
    assert frames == list(range(len(scenes.probe(tmp_path / "out.mp4")[1])))


def test_a_terminal_gets_a_progress_bar_and_a_summary(cpu, clip, square_finder):
    screen, terminal = pty.openpty()
    command = [program.PATH, *cpu.arguments(clip, *square_finder, "--batch", "1", "-o", "-")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, pipesize=4096) as run:
        shown = b""
        while b"/30 frames" not in shown:
            shown += os.read(screen, 4096)
        run.stdout.read()
    shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)

    assert b"\r[=" in shown
    assert b"30 frames and 60 objects" in shown
    assert b"ms/frame" in shown
