"""The pixels that a network gets from each kind of video, against FFmpeg's."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

import footage as videos
import scenes


@pytest.mark.parametrize("name", videos.COLOURS)
def test_colours_are_within_two_levels_of_ffmpegs(pipelines, footage, tmp_path, name):
    expected = scenes.first_picture(footage(name), tmp_path)
    scenes.assert_same_patches(pipelines.first_frame(footage(name)), expected, 2)


def to_xyz(*primaries):
    """From linear RGB with these chromaticities, and D65 for white."""
    *columns, white = (
        np.array([x / y, 1, (1 - x - y) / y]) for x, y in [*primaries, (0.3127, 0.329)]
    )
    matrix = np.stack(columns, 1)
    return matrix * np.linalg.solve(matrix, white)


BT2020 = to_xyz((0.708, 0.292), (0.17, 0.797), (0.131, 0.046))
BT709 = to_xyz((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))


def pq_nits(signal):
    root = signal ** (1 / 78.84375)
    return 1e4 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)


def hlg_nits(signal):
    a = 0.17883277
    b, c = 1 - 4 * a, 0.5 - a * np.log(4 * a)
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    return 1000 * scene * (scene @ BT2020[1])[..., None] ** 0.2


def tone_mapped(video, to_nits, shape):
    """BT.2100's light, put through FFmpeg's own Möbius curve."""
    planes = ["-f", "rawvideo", "-pix_fmt"]
    stored = scenes.ffmpeg(
        "-i",
        video,
        "-frames:v",
        "1",
        "-sws_flags",
        "neighbor+accurate_rnd",
        *planes,
        "yuv444p16le",
        "-",
    )
    luma, blue, red = (np.frombuffer(stored, "<u2").reshape(3, -1).T / 256 - [16, 128, 128]).T
    luma, blue, red = luma / 219, 1.8814 * blue / 224, 1.4746 * red / 224
    green = -(0.2627 * red + 0.0593 * blue) / 0.678
    signal = (np.stack([red, green, blue], 1) + luma[:, None]).clip(0, 1)
    light = (to_nits(signal) @ (np.linalg.inv(BT709) @ BT2020).T / 203).clip(0)

    raw = [*planes, "gbrpf32le", "-s", f"{shape[1]}x{shape[0]}"]
    curve = f"tonemap=mobius:param=0.5:desat=0:peak={1000 / 203}"
    data = light[:, [1, 2, 0]].T.astype("<f4").tobytes()
    bent = np.frombuffer(scenes.ffmpeg(*raw, "-i", "-", "-vf", curve, *raw, "-", data=data), "<f4")
    return (255 * bent.reshape(3, -1).T[:, [2, 0, 1]].clip(0, 1) ** (1 / 2.4)).reshape(shape)


@pytest.mark.parametrize("name", videos.HDR)
def test_hdr_is_tone_mapped(pipelines, footage, name):
    found = pipelines.first_frame(footage(name))
    to_nits = pq_nits if name.startswith("pq") else hlg_nits
    scenes.assert_same_patches(found, tone_mapped(footage(name), to_nits, found.shape), 2)


def assert_alike_to_the_edges(found, expected, levels):
    """But not where colours meet, which depends on how chroma is spread."""
    assert found.shape == expected.shape
    is_flat = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((7, 7))).max(2) <= 4
    assert is_flat.mean() > 0.7
    assert np.abs(found.astype(int) - expected)[is_flat].max() <= levels


@pytest.mark.parametrize("name", videos.SHAPES)
def test_any_shape_is_read_and_written_to_its_edges(zerohop, pipelines, footage, tmp_path, name):
    expected = scenes.first_picture(footage(name), tmp_path)
    height, width = expected.shape[:2]
    assert_alike_to_the_edges(pipelines.first_frame(footage(name)), expected, 4)

    frames = zerohop.copy(footage(name), "-o", tmp_path / "out.mp4")
    assert len(frames) == videos.SHAPES[name].frames
    written = scenes.first_picture(tmp_path / "out.mp4", tmp_path)
    assert written.shape[:2] == (height + height % 2, width + width % 2)
    padded = np.pad(expected, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
    assert_alike_to_the_edges(written, padded, 20)


@pytest.mark.parametrize(("turn", "shape"), [((1, 0, 0, 1), "64:45"), ((0, 1, -1, 0), "45:64")])
def test_output_video_keeps_the_shape_of_pixels(cpu, footage, tmp_path, turn, shape):
    (tmp_path / "in.mp4").write_bytes(footage("wide-pixels.mp4").read_bytes())
    scenes.set_display_matrix(tmp_path / "in.mp4", *turn)
    cpu.copy(tmp_path / "in.mp4", "-o", tmp_path / "out.mp4")
    assert scenes.probe(tmp_path / "out.mp4")[0]["sample_aspect_ratio"] == shape


@pytest.mark.parametrize(
    ("name", "size", "written"),
    [("dot.webm", (1, 1), (16, 16)), ("8k.mp4", (7680, 4320), (4096, 2304))],
)
def test_video_beyond_the_encoders_limits_is_scaled(
    zerohop, footage, tmp_path, name, size, written
):
    frames = zerohop.copy(footage(name), "--batch", "1", "-o", tmp_path / "out.mp4")
    assert (frames[0]["width"], frames[0]["height"]) == size

    picture = scenes.first_picture(tmp_path / "out.mp4", tmp_path)
    expected = np.broadcast_to(scenes.patches(*np.minimum(size, written)), (*written[::-1], 3))
    scenes.assert_same_patches(picture, expected, 5)


TURNS = [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (0, 1, 1, 0), (-1, 0, 0, 1), (1, 0, 0, -1)]


@pytest.mark.parametrize("turn", TURNS)
def test_turned_video_is_searched_and_drawn_upright(zerohop, clip, square_finder, tmp_path, turn):
    (tmp_path / "in.mp4").write_bytes(clip.read_bytes())
    scenes.set_display_matrix(tmp_path / "in.mp4", *turn)
    options = ["--classes", "red", "--max-frames", "1", "-o", f"{tmp_path}/out/"]
    (frame,) = zerohop.frames(tmp_path / "in.mp4", *square_finder, *options)

    expected = scenes.first_picture(tmp_path / "in.mp4", tmp_path)
    assert (frame["height"], frame["width"]) == expected.shape[:2]
    red, green = (np.argwhere(expected[..., part] > 200).mean(0).astype(int) for part in (0, 1))
    corners = np.reshape(frame["objects"][0]["box"], (2, 2))
    assert np.allclose(corners.mean(0)[::-1], red, atol=9)
    drawn = scenes.read_image(tmp_path / "out/000000.jpg")
    assert np.allclose(drawn[*green], expected[*green], atol=4)


def test_what_nvdec_lacks_is_decoded_in_software_and_said(zerohop, footage, tmp_path):
    video = footage("h264-yuv444p.mp4")
    assert len(zerohop.copy(video, "--report", tmp_path / "report.json")) == 2
    choices = json.loads((tmp_path / "report.json").read_text())["choices"]
    (decoder,) = (item for item in choices if item["subject"].startswith("decoder"))
    refused = zerohop.attempt(video, "--backend", "passthrough", "--decode", "hardware")

    assert decoder["choice"] == "software"
    assert refused.stderr.startswith("error[codec.no_hardware]")
    if zerohop.device == "cuda":
        assert "yuv444p" in decoder["detail"]
        assert "yuv444p" in refused.stderr


@pytest.mark.skipif("ZEROHOP_TEST_DATA" not in os.environ, reason="ZEROHOP_TEST_DATA is not set")
def test_real_files_give_ffmpegs_frames(zerohop, pipelines, tmp_path):
    media = Path(os.environ["ZEROHOP_TEST_DATA"]) / "media"
    files = [path for path in sorted(media.iterdir()) if path.suffix != ".jpg"]
    files = list(filter(scenes.ffmpeg_decodes, files))
    streams = [frame["stream"] for frame in zerohop.copy(*files)]

    assert len(files) > 10
    for stream, path in enumerate(files):
        assert streams.count(stream) == scenes.count_frames(path), path
        found, expected = pipelines.first_frame(path), scenes.first_picture(path, tmp_path)
        assert found.shape == expected.shape, path
        if "hdr" not in path.name:
            assert np.median(np.abs(found.astype(int) - expected)) <= 2, path
