"""Bad inputs and failing machines cost what is damaged, and nothing else."""

import json
import re
import resource
import shutil
import socket
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image

import program
import scenes
from test_errors import assert_error

COPY = ["--backend", "passthrough", "-o", "-"]


def frames_by_stream(result):
    return np.bincount([frame["stream"] for frame in program.read_lines(result.stdout)]).tolist()


def packet_places(video):
    command = ["ffprobe", "-v", "error", "-of", "json", "-show_packets", video]
    packets = json.loads(subprocess.check_output(command))["packets"]
    return [(int(packet["pos"]), int(packet["size"])) for packet in packets]


def assert_loss_is_counted(result, video):
    (frames,) = frames_by_stream(result)
    assert result.returncode == 1
    assert re.search(rf"^warning: .*{video.name}' gave {frames} of about \d+", result.stderr, re.M)
    assert result.stderr.count("error[codec.damaged]") == 1
    # Decoders differ in whether they give a frame that is half there.
    assert abs(frames - scenes.count_frames(video)) <= 1
    return frames


CUTTABLE = ["index-first.mp4", "fragments.mp4", "b-frames.mkv", "vp9.webm", "mpeg4.avi"]


@pytest.mark.parametrize(
    ("name", "part"),
    [(name, part) for name in CUTTABLE for part in (0, 0.5)] + [("late-start.ts", 0.5)],
)
def test_a_truncated_video_gives_the_frames_that_are_there(zerohop, footage, tmp_path, name, part):
    place, size = packet_places(footage(name))[25]
    (tmp_path / name).write_bytes(footage(name).read_bytes()[: place + int(part * size)])
    assert (
        24 <= assert_loss_is_counted(zerohop.attempt(tmp_path / name, *COPY), tmp_path / name) < 27
    )


@pytest.mark.parametrize("name", ["b-frames.mp4", "b-frames.mkv"])
def test_damage_in_the_middle_is_passed(zerohop, footage, tmp_path, name):
    data = bytearray(footage(name).read_bytes())
    place, _ = packet_places(footage(name))[15]
    data[place : place + 40] = b"\x7f" * 40
    (tmp_path / name).write_bytes(data)
    assert assert_loss_is_counted(zerohop.attempt(tmp_path / name, *COPY), tmp_path / name) >= 15


def test_a_recording_that_starts_between_keyframes_is_no_error(zerohop, footage, tmp_path):
    data = footage("late-start.ts").read_bytes()
    places = packet_places(footage("late-start.ts"))
    (tmp_path / "in.ts").write_bytes(data[: places[0][0]] + data[places[4][0] :])
    result = zerohop.run(tmp_path / "in.ts", *COPY)
    assert frames_by_stream(result) == [30]
    assert "starts between keyframes" in result.stderr


def test_bad_images_are_named_and_the_rest_go_on(zerohop, still, tmp_path):
    for name in "a.jpg", "z.jpg":
        shutil.copy(still, tmp_path / name)
    Image.open(still).save(tmp_path / "cut.png")
    lost = {
        "cut.png": (tmp_path / "cut.png").read_bytes()[:200],
        "empty.jpg": b"",
        "header.jpg": still.read_bytes()[:40],
        "page.jpg": b"<html>404</html>",
    }
    for name, data in {**lost, "partial.jpg": still.read_bytes()[:-200]}.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "link.jpg").symlink_to("gone.jpg")
    result = zerohop.attempt(tmp_path, *COPY)

    read = [frame["source"].split("/")[-1] for frame in program.read_lines(result.stdout)]
    assert (result.returncode, read) == (1, ["a.jpg", "partial.jpg", "z.jpg"])
    named = re.findall(r"^error\[.*/(\w+\.\w+)'", result.stderr, re.M)
    assert sorted(named) == sorted([*lost, "partial.jpg", "link.jpg"])


def test_a_jpeg_that_is_spoilt_in_the_middle_is_used_and_named(cpu, still, tmp_path):
    data = still.read_bytes()
    (tmp_path / "holed.jpg").write_bytes(data[:-900] + data[-300:])
    result = cpu.attempt(tmp_path / "holed.jpg", *COPY)
    assert (result.returncode, frames_by_stream(result)) == (1, [1])
    assert result.stderr.startswith("error[codec.damaged]")


def test_no_failing_stream_stops_another(zerohop, clip, footage, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "bare").mkdir()
    (tmp_path / "no-index.mp4").write_bytes(footage("b-frames.mp4").read_bytes()[:9000])
    (tmp_path / "cut.mkv").write_bytes(footage("b-frames.mkv").read_bytes()[:9000])
    bad = [tmp_path / name for name in ("gone.mp4", "empty.mp4", "bare", "no-index.mp4", "cut.mkv")]
    result = zerohop.attempt(*bad, clip, *COPY, "-o", tmp_path / "out.mp4")

    assert result.returncode == 1
    assert frames_by_stream(result) == [0, 0, 0, 0, scenes.count_frames(bad[4]), scenes.FRAMES]
    assert scenes.count_frames(tmp_path / "out-squares.mp4") == scenes.FRAMES
    codes = ["io.not_found", "io.empty", "io.empty", "codec.unrecognised", "codec.damaged"]
    assert re.findall(r"^error\[(.+?)\]", result.stderr, re.M) == codes


def test_a_killed_run_leaves_whole_lines_and_a_video_that_plays(zerohop, footage, tmp_path):
    scenes.ffmpeg("-stream_loop", "40", "-i", footage("aac.mp4"), "-c", "copy", tmp_path / "in.mp4")
    outputs = ["-o", tmp_path / "out.jsonl", "-o", tmp_path / "out.mp4"]
    command = [program.PATH, *zerohop.arguments(tmp_path / "in.mp4", *outputs, *COPY)]
    # The run cannot get far ahead, because it waits when the pipe is full.
    with subprocess.Popen(command, stdout=subprocess.PIPE, pipesize=4096) as process:
        for _ in range(200):
            process.stdout.readline()
        process.kill()

    text = (tmp_path / "out.jsonl").read_text()
    assert text.endswith("\n")
    assert 200 <= len(program.read_lines(text)) < 1200
    # A fragment lasts two seconds, which is 20 of these frames.
    assert 180 <= scenes.count_frames(tmp_path / "out.mp4") < 1200


def limited(kind, most):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (most, most))}


def test_a_disk_that_fills_leaves_whole_lines(cpu, clip, tmp_path):
    options = ["--backend", "passthrough", "--batch", "1", "-o", tmp_path / "out.jsonl"]
    result = cpu.attempt(clip, *options, **limited(resource.RLIMIT_FSIZE, 1000))
    text = (tmp_path / "out.jsonl").read_text()
    assert_error(result, 1, "io.unwritable", "out.jsonl")
    assert text.endswith("\n")
    assert program.read_lines(text)


def png_claiming(side):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress(bytes(10**6))
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


def test_what_is_over_a_limit_is_refused_in_little_memory(
    cpu, clip, still, square_finder, tmp_path
):
    cap = limited(resource.RLIMIT_DATA, 2 * 10**9)
    side = 60000
    files = {"huge.png": png_claiming(side)}
    for kind, order in ("jpeg", ">HH"), ("bmp", "<II"):
        Image.open(still).save(tmp_path / "small", kind)
        sizes = (scenes.HEIGHT, scenes.WIDTH) if kind == "jpeg" else (scenes.WIDTH, scenes.HEIGHT)
        stated, claimed = struct.pack(order, *sizes), struct.pack(order, side, side)
        files[f"huge.{kind}"] = (tmp_path / "small").read_bytes().replace(stated, claimed, 1)
    Image.new("1", (20000, 20000)).save(tmp_path / "huge.tiff", compression="group4")
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    for image in tmp_path.glob("huge.*"):
        assert_error(cpu.attempt(image, *COPY, **cap), 1, "codec.too_large", "16384")

    (tmp_path / "deep.json").write_text("[" * 10**6)
    result = program.call("run", tmp_path / "deep.json", **cap)
    assert_error(result, 1, "misconfig.pipeline", "deeper than 32")
    with (tmp_path / "vast.json").open("wb") as vast:
        vast.truncate(3 * 2**30)
    tracking = ["--size", "64x64", "--fps", "1", "-o", "-"]
    for arguments in [
        ["run", vast.name],
        ["run", clip, "--model", vast.name],
        ["run", clip, *square_finder, "--labels", "/dev/zero"],
        ["track", vast.name, *tracking],
    ]:
        assert_error(program.call(*arguments, **cap), 1, "io.too_large")


@pytest.mark.parametrize("name", ["list.txt", "list.m3u8", "list.mp4"])
def test_a_playlist_opens_no_file_and_no_connection(cpu, footage, tmp_path, name):
    shutil.copy(footage("late-start.ts"), tmp_path / "private.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in "private.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts":
            for text in [
                f"ffconcat version 1.0\nfile {target}\n",
                f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
            ]:
                (tmp_path / name).write_text(text)
                assert_error(cpu.attempt(tmp_path / name, *COPY), 1, "codec.playlist", name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
