import itertools
import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps

import program
import scenes


def test_images_of_every_kind_match_pillow(zerohop, tmp_path):
    folder = tmp_path / "in"
    folder.mkdir()
    picture = Image.fromarray(scenes.patches(321, 241))
    for orientation, kind in itertools.product(range(1, 9), ["jpg", "png", "webp", "tiff"]):
        exif = Image.Exif()
        exif[0x0112] = orientation
        exact = {"lossless": True} if kind == "webp" else {}
        picture.save(folder / f"turned{orientation}.{kind}", exif=exif, **exact)
    picture.save(folder / "lossy.webp", quality=95)
    picture.save(folder / "packed.tif", compression="tiff_lzw")
    picture.convert("1", dither=Image.Dither.NONE).save(folder / "bits.png")
    picture.convert("LA").save(folder / "grey and alpha.png")
    picture.save(folder / "progressive.jpg", progressive=True, quality=95)
    picture.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    picture.convert("L").save(folder / "grey.jpg", quality=95)
    picture.quantize().save(folder / "palette.png")
    picture.convert("RGBA").save(folder / "alpha.png")
    picture.save(folder / "plain.bmp")
    picture.save(folder / "really a png.jpg", format="PNG")
    picture.resize((1, 1)).save(folder / "dot.jpg")
    frames = zerohop.copy(folder, "-o", f"{tmp_path}/out/")

    assert len(frames) == 44
    for source in folder.iterdir():
        expected = np.asarray(ImageOps.exif_transpose(Image.open(source)).convert("RGB"))
        name = source.name.removesuffix(".jpg") + ".jpg"
        scenes.assert_same_patches(scenes.read_image(tmp_path / "out" / name), expected, 4)


@pytest.mark.parametrize("kind", ["png", "tiff"])
def test_images_of_16_bits_are_rounded(pipelines, tmp_path, kind):
    values = np.random.default_rng(0).integers(0, 2**16, (40, 50), np.uint16)
    Image.fromarray(values).save(tmp_path / f"deep.{kind}")
    found = pipelines.first_frame(tmp_path / f"deep.{kind}")
    assert np.abs(found - values[..., None] / 257).max() <= 0.501


def test_images_of_a_folder_keep_their_own_sizes(zerohop, textures, tmp_path):
    frames = zerohop.copy(textures, "-o", tmp_path / "out.mp4")
    sizes = [(frame["width"], frame["height"]) for frame in frames]
    assert sizes == [Image.open(frame["source"]).size for frame in frames]
    assert len(set(sizes)) == 5
    track, times = scenes.probe(tmp_path / "out.mp4")
    assert (track["width"], track["height"], len(times)) == (98, 150, 5)


@pytest.mark.parametrize("name", ["a %d.png", "http:x.mp4", "-é 'y\" ,.mp4", os.fsdecode(b"\xff")])
def test_a_videos_name_is_only_a_name(cpu, clip, tmp_path, name):
    shutil.copy(clip, tmp_path / name)
    output = f"./{name}.mp4"
    options = ["--backend", "passthrough", "-o", "-", "-o", output]
    result = cpu.run(f"./{name}" if name[0] == "-" else name, *options, cwd=tmp_path)

    frames = program.read_lines(result.stdout)
    assert len(frames) == scenes.FRAMES
    assert frames[0]["source"].endswith(os.fsencode(name).decode(errors="replace"))
    assert scenes.count_frames((tmp_path / output).rename(tmp_path / "out.mp4")) == scenes.FRAMES


@pytest.mark.parametrize("name", ["cover-art.mp4", "preview-first.ts", "second-is-default.mkv"])
def test_the_main_video_track_is_read(zerohop, footage, name):
    sizes = [(frame["width"], frame["height"]) for frame in zerohop.copy(footage(name))]
    assert sizes == [(scenes.WIDTH, scenes.HEIGHT)] * 2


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
