import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

import program
import scenes

COLOUR_TAGS = {
    "untagged": [],
    "bt709": ["-vf", "scale=out_color_matrix=bt709", "-colorspace", "bt709"],
    "bt2020": ["-vf", "scale=out_color_matrix=bt2020", "-colorspace", "bt2020nc"],
    "full range": ["-vf", "scale=out_range=full", "-color_range", "pc"],
    "10 bit": ["-pix_fmt", "yuv420p10le"],
    "4:4:4": ["-pix_fmt", "yuv444p"],
}


@pytest.mark.parametrize("kind", COLOUR_TAGS)
def test_colours_match_ffmpeg(zerohop, tmp_path, kind):
    scenes.write_video(tmp_path / "in.mp4", [scenes.patches()] * 2, *COLOUR_TAGS[kind])
    zerohop.copy(tmp_path / "in.mp4", "-o", f"{tmp_path}/out/")

    expected = scenes.first_picture(tmp_path / "in.mp4", tmp_path)
    scenes.assert_same_patches(scenes.read_image(tmp_path / "out/000000.jpg"), expected, 3)


def set_display_matrix(video, a, b, c, d):
    """Overwrites the identity matrix in the track's header."""

    def matrix(*corner):
        entries = np.array([*corner[:2], 0, *corner[2:], 0, 0, 0, 1 << 14]) << 16
        return entries.astype(">i4").tobytes()

    head, tail = video.read_bytes().split(b"tkhd")
    assert matrix(1, 0, 0, 1) in tail
    video.write_bytes(head + b"tkhd" + tail.replace(matrix(1, 0, 0, 1), matrix(a, b, c, d), 1))


@pytest.mark.parametrize("corner", [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (0, 1, 1, 0)])
def test_turned_video_comes_out_upright(zerohop, tmp_path, corner):
    scenes.write_video(tmp_path / "in.mp4", [scenes.patches()] * 2)
    set_display_matrix(tmp_path / "in.mp4", *corner)
    frames = zerohop.copy(tmp_path / "in.mp4", "-o", f"{tmp_path}/out/")

    expected = scenes.first_picture(tmp_path / "in.mp4", tmp_path)
    assert (frames[0]["height"], frames[0]["width"]) == expected.shape[:2]
    scenes.assert_same_patches(scenes.read_image(tmp_path / "out/000000.jpg"), expected, 3)


def test_images_of_every_kind_match_pillow(zerohop, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    picture = Image.fromarray(scenes.patches(321, 241))
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        picture.save(folder / f"turned{orientation}.jpg", exif=exif, quality=95)
    picture.save(folder / "progressive.jpg", progressive=True, quality=95)
    picture.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    picture.convert("L").save(folder / "grey.jpg", quality=95)
    picture.quantize().save(folder / "palette.png")
    picture.convert("RGBA").save(folder / "alpha.png")
    picture.save(folder / "plain.bmp")
    picture.save(folder / "really a png.jpg", format="PNG")
    picture.resize((1, 1)).save(folder / "dot.jpg")
    frames = zerohop.copy(folder, "-o", f"{tmp_path}/out/")

    assert len(frames) == 16
    for source in folder.iterdir():
        expected = np.asarray(ImageOps.exif_transpose(Image.open(source)).convert("RGB"))
        name = source.name.removesuffix(".jpg") + ".jpg"
        scenes.assert_same_patches(scenes.read_image(tmp_path / "out" / name), expected, 4)


def test_a_folder_is_read_in_natural_order_past_what_is_no_image(cpu, still, tmp_path):
    names = ["frame2.JPG", "frame10.jpg", "x %d: 'é\".jpg", os.fsdecode(b"z\xff.jpg")]
    for name in [*names, "._frame1.jpg"]:
        shutil.copy(still, tmp_path / name)
    (tmp_path / "Thumbs.db").write_text("BMW is no image")

    sources = [frame["source"] for frame in cpu.copy(tmp_path)]
    assert sources == [f"{tmp_path}/{name}" for name in [*names[:3], "z\ufffd.jpg"]]


def test_many_single_images_keep_their_order(zerohop, clip, still, tmp_path):
    images = [shutil.copy(still, tmp_path / f"{number}.jpg") for number in range(40)]
    images[3].write_bytes(still.read_bytes()[:40])
    options = ["--backend", "passthrough", "--batch", "4", "--max-frames", "2", "-o", "-"]
    frames = program.read_lines(zerohop.attempt(*images, clip, *options).stdout)
    assert [frame["stream"] for frame in frames] == [0, 1, 2, *range(4, 41), 40]


def test_no_two_images_share_an_output(cpu, still, tmp_path):
    for name in "a.png", "a.png.jpg", "b.jpg":
        shutil.copy(still, tmp_path / name)
    cpu.copy(tmp_path, "-o", f"{tmp_path}/out/")
    names = sorted(path.name for path in (tmp_path / "out").iterdir())
    assert names == ["a.png.jpg", "a.png.jpg.jpg", "b.jpg"]


@pytest.mark.parametrize(("rate", "step"), [("10", 3), ("30", 1), ("100", 1)])
def test_max_fps_keeps_evenly_spaced_frames_with_their_own_numbers(zerohop, tmp_path, rate, step):
    # Matroska rounds these times to milliseconds.
    scenes.write_video(tmp_path / "in.mkv", [scenes.patches()] * 30, rate="30")
    frames = zerohop.copy(tmp_path / "in.mkv", tmp_path / "in.mkv", "--max-fps", rate)
    assert [frame["frame"] for frame in frames] == sorted([*range(0, 30, step)] * 2)


def test_a_change_of_size_keeps_the_videos_first_size(zerohop, tmp_path):
    for name, size in [("a.h264", (320, 192)), ("b.h264", (192, 256))]:
        scenes.write_video(tmp_path / name, [scenes.patches(*size)] * 5)
    joined = tmp_path / "joined.h264"
    joined.write_bytes((tmp_path / "a.h264").read_bytes() + (tmp_path / "b.h264").read_bytes())
    frames = zerohop.copy(joined, "-o", tmp_path / "out.mp4")

    assert [frame["width"] for frame in frames] == [320] * 5 + [192] * 5
    track, times = scenes.probe(tmp_path / "out.mp4")
    assert (track["width"], track["height"], len(times)) == (320, 192, 10)


def test_video_too_small_for_nvdec_is_decoded_in_software(zerohop, tmp_path):
    scenes.write_video(tmp_path / "in.mp4", [scenes.patches(32, 16)] * 7)
    assert len(zerohop.copy(tmp_path / "in.mp4")) == 7

    options = ["--backend", "passthrough", "--decode", "hardware"]
    assert zerohop.attempt(tmp_path / "in.mp4", *options).stderr.startswith(
        "error[codec.no_hardware]"
    )


def test_damaged_inputs_lose_only_what_is_damaged(zerohop, clip, still, tmp_path):
    cut = tmp_path / "cut.mp4"
    noise = np.random.default_rng(0).integers(0, 256, (20, 192, 320, 3), np.uint8)
    scenes.write_video(cut, list(noise), "-movflags", "faststart", "-qmax", "30")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    folder = tmp_path / "images"
    folder.mkdir()
    for name in "a.jpg", "c.jpg":
        shutil.copy(still, folder / name)
    (folder / "b.jpg").write_bytes(still.read_bytes()[:40])
    (folder / "d.jpg").write_bytes(still.read_bytes()[:-200])
    result = zerohop.attempt(cut, folder, clip, "--backend", "passthrough", "-o", "-")

    streams = [frame["stream"] for frame in program.read_lines(result.stdout)]
    assert result.returncode == 1
    assert 0 < streams.count(0) < 20
    assert (streams.count(1), streams.count(2)) == (3, scenes.FRAMES)
    assert result.stderr.count("error[codec.damaged]") == 3
    assert all(name in result.stderr for name in ["cut.mp4", "b.jpg", "d.jpg"])
