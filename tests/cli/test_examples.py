import os
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import program
import scenes
import stand_in_whisper
import task_models
import toy_models


@pytest.fixture
def example(cache):
    def output_of(name, *arguments):
        command = [Path(program.PATH).with_name(name), *arguments]
        environment = {**os.environ, "XDG_CACHE_HOME": str(cache)}
        return subprocess.check_output(command, env=environment, text=True, timeout=200)

    return output_of


def still_squares():
    """Squares that stand on the toy model's grid give one box each at the default IoU."""
    picture = scenes.squares(0)
    picture[:] = 60
    picture[44:68, 44:68] = 255, 0, 0
    picture[124:148, 204:228] = 0, 255, 0
    return picture


def test_count_tracks(example, square_finder, tmp_path):
    scenes.write_video(tmp_path / "in.mp4", [still_squares()] * 5)
    assert example("count_tracks", tmp_path / "in.mp4", square_finder[1]) == "green: 1\nred: 1\n"


def test_watch_door(example, square_finder, tmp_path):
    pictures = [np.roll(still_squares(), 8 * frame, axis=1) for frame in range(11)]
    scenes.write_video(tmp_path / "in.mp4", pictures)
    said = example("watch_door", tmp_path / "in.mp4", square_finder[1])
    assert said == "red went out at 0.8 s\n"


def test_first_model(example, square_finder, tmp_path):
    scenes.write_image(tmp_path / "in.png", still_squares())
    lines = example("first_model", tmp_path / "in.png", square_finder[1]).splitlines()
    assert sorted(lines) == ["green [200, 120, 232, 152]", "red [40, 40, 72, 72]"]


def test_second_stage(example, square_finder, tmp_path):
    scenes.write_image(tmp_path / "in.png", still_squares())
    task_models.colour_namer(tmp_path / "namer.onnx")
    output = example("second_stage", tmp_path / "in.png", square_finder[1], tmp_path / "namer.onnx")
    assert sorted(output.splitlines()) == ["0 green, 1", "0 red, 0"]


def test_between_steps(example, square_finder, tmp_path):
    scenes.write_video(tmp_path / "in.mp4", [still_squares()] * 3)
    lines = example("between_steps", tmp_path / "in.mp4", square_finder[1]).splitlines()
    assert [line.rpartition(" ")[0] for line in lines] == ["2 objects, best score"] * 3
    assert all(0.25 < float(line.split()[-1]) <= 1 for line in lines)


def test_raw_tensors(example, tmp_path):
    model = tmp_path / "three.onnx"
    toy_models.sum_and_product(model, "abc", ["batch", 2, 3])
    ramp = np.arange(1, 7, dtype=np.float32).reshape(1, 2, 3)
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    expected = session.run(["product", "sum"], dict.fromkeys("abc", ramp))

    printed = dict(line.split(":") for line in example("raw_tensors", model).splitlines())
    assert list(printed) == ["product", "sum"]
    for text, values in zip(printed.values(), expected, strict=True):
        assert [float(word) for word in text.split()] == values.ravel().tolist()


def test_preprocess(example, tmp_path):
    picture = scenes.patches(672, 448)
    scenes.write_image(tmp_path / "in.png", picture)
    shape, region, mean = example("preprocess", tmp_path / "in.png").splitlines()

    assert shape == "shape: [1, 3, 224, 224]"
    assert region == "region: [112, 0, 560, 448]"
    expected = (picture[:, 112:560] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    assert float(mean.removeprefix("mean: ")) == pytest.approx(expected.mean(), abs=1e-3)


def test_opencv_frames(example):
    if not (Path(program.PATH).parents[1] / "CMakeCache.txt").exists():
        pytest.skip("a bundle is built without OpenCV")
    assert example("opencv_frames") == "[60 x 30 from (20, 60)] of [160 x 160]\n"


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
@pytest.mark.usefixtures("zerohop")
def test_custom_cuda_node(example, tmp_path):
    # Each frame has one more white column of blocks, whose edges no codec blurs past mid-grey.
    pictures = np.zeros((12, 200, 328, 3), np.uint8)
    for frame, picture in enumerate(pictures):
        picture[:, : 16 * frame] = 255
    scenes.write_video(tmp_path / "in.mp4", pictures)
    counts = [int(line) for line in example("custom_cuda_node", tmp_path / "in.mp4").split()]
    assert counts == pytest.approx([200 * 16 * frame for frame in range(12)], abs=100)


def test_transcode(example, clip, tmp_path):
    stream = tmp_path / "out.h264"
    example("transcode", clip, stream)

    pixels = scenes.ffmpeg("-i", stream, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    pictures = np.frombuffer(pixels, np.uint8).reshape(-1, scenes.HEIGHT, scenes.WIDTH, 3)
    assert len(pictures) == scenes.FRAMES
    for frame, picture in enumerate(pictures):
        for x, y in scenes.centres(frame):
            assert np.abs(picture[y, x].astype(int) - scenes.squares(frame)[y, x]).max() <= 12


def test_follow_camera(example, tmp_path):
    blocks = np.random.default_rng(0).integers(0, 256, (40, 60, 1), np.uint8)
    scene = np.kron(blocks, np.ones((7, 7, 3), np.uint8))
    scenes.write_video(
        tmp_path / "in.mp4", [scene[y : y + 192, x : x + 320] for x, y in [(0, 9), (6, 5)]]
    )
    first, second = example("follow_camera", tmp_path / "in.mp4").splitlines()
    assert first == "0.00 right, 0.00 down, by 0 points"
    assert [float(word) for word in second.split()[0:3:2]] == pytest.approx([-6, 4], abs=0.1)


def test_pillars(example, tmp_path):
    np.float32([(9, 0, 0, 0), (9, 0, 0.5, 0), (20, 5, 0, 0), (-1, 0, 0, 0)]).tofile(
        tmp_path / "a.bin"
    )
    said = example("pillars", tmp_path / "a.bin", tmp_path / "out")
    assert said == "2 pillars; 1 of 4 points dropped\n"
    assert scenes.read_image(tmp_path / "out/000000.jpg").shape == (432, 496, 3)


def test_two_models(example, square_finder, tmp_path):
    toy_models.lookup(tmp_path / "lookup.onnx")
    lines = example("two_models", tmp_path / "lookup.onnx", square_finder[1]).splitlines()
    assert sorted(lines) == [
        f"model {model}, request {number}: {output}"
        for model, output in enumerate(["value [1]", "output0 [1, 6, 525]"])
        for number in range(3)
    ]


def test_summarize(example, chat_server, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    stand_in_whisper.write_tone(tmp_path / "a.wav")
    said = example(
        "summarize", tmp_path / "a.wav", stand_in_whisper.install(tmp_path), chat_server.url
    )
    assert said == "It is nothing\n(2 tokens)\n"
    assert chat_server.requests[0]["messages"][0]["content"].endswith("sentence: 500 Hz")
