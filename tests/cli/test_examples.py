import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import program
import scenes


def test_count_tracks(square_finder, tmp_path):
    # Squares that stand still on the toy model's grid give one box each at the default IoU.
    picture = scenes.squares(0)
    picture[:] = 60
    picture[44:68, 44:68] = 255, 0, 0
    picture[124:148, 204:228] = 0, 255, 0
    scenes.write_video(tmp_path / "in.mp4", [picture] * 5)

    example = Path(program.PATH).with_name("count_tracks")
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path)}
    command = [example, tmp_path / "in.mp4", square_finder[1]]
    assert subprocess.check_output(command, env=environment, text=True) == "green: 1\nred: 1\n"


def output_of(name, *arguments):
    command = [Path(program.PATH).with_name(name), *arguments]
    return subprocess.check_output(command, text=True, timeout=200)


def test_preprocess(tmp_path):
    picture = scenes.patches(672, 448)
    scenes.write_image(tmp_path / "in.png", picture)
    shape, region, mean = output_of("preprocess", tmp_path / "in.png").splitlines()

    assert shape == "shape: [1, 3, 224, 224]"
    assert region == "region: [112, 0, 560, 448]"
    expected = (picture[:, 112:560] / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    assert float(mean.removeprefix("mean: ")) == pytest.approx(expected.mean(), abs=1e-3)


def test_opencv_frames():
    if not (Path(program.PATH).parents[1] / "CMakeCache.txt").exists():
        pytest.skip("a bundle is built without OpenCV")
    assert output_of("opencv_frames") == "[60 x 30 from (20, 60)] of [160 x 160]\n"


@pytest.mark.parametrize("zerohop", ["cuda"], indirect=True)
@pytest.mark.usefixtures("zerohop")
def test_custom_cuda_node(tmp_path):
    # Each frame has one more white column of blocks, whose edges no codec blurs past mid-grey.
    pictures = np.zeros((12, 200, 328, 3), np.uint8)
    for frame, picture in enumerate(pictures):
        picture[:, : 16 * frame] = 255
    scenes.write_video(tmp_path / "in.mp4", pictures)
    counts = [int(line) for line in output_of("custom_cuda_node", tmp_path / "in.mp4").split()]
    assert counts == pytest.approx([200 * 16 * frame for frame in range(12)], abs=100)


def test_transcode(clip, tmp_path):
    stream = tmp_path / "out.h264"
    output_of("transcode", clip, stream)

    pixels = scenes.ffmpeg("-i", stream, "-pix_fmt", "rgb24", "-f", "rawvideo", "-")
    pictures = np.frombuffer(pixels, np.uint8).reshape(-1, scenes.HEIGHT, scenes.WIDTH, 3)
    assert len(pictures) == scenes.FRAMES
    for frame, picture in enumerate(pictures):
        for x, y in scenes.centres(frame):
            assert np.abs(picture[y, x].astype(int) - scenes.squares(frame)[y, x]).max() <= 12
