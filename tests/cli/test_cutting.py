"""One file on several decoders, as the command shows it. tests/codecs/ compares the pixels."""

import json
import os
import signal
import subprocess
import threading
from collections import Counter
from pathlib import Path

import pytest

import program
import scenes
from hot_phase import heap_counter, own_allocations

FRAMES = 300


@pytest.fixture(scope="module")
def long_clip(clip, tmp_path_factory):
    path = tmp_path_factory.mktemp("media") / "long.mp4"
    scenes.ffmpeg("-stream_loop", FRAMES // scenes.FRAMES - 1, "-i", clip, "-c", "copy", path)
    return path


def choices_of(report):
    choices = json.loads(report.read_text())["choices"]
    return {item["subject"].split(" for ")[0]: item for item in choices}


def test_tracks_are_those_of_one_decoder(zerohop, long_clip, square_finder, tmp_path):
    job = [long_clip, *square_finder, "--track", "-o", "-", "--report", tmp_path / "report.json"]
    whole = zerohop.run(*job, "--decoders", "1")
    assert "pieces" not in choices_of(tmp_path / "report.json")
    cut = zerohop.run(*job, "--decoders", "3")

    assert cut.stdout == whole.stdout
    assert sum(len(frame["objects"]) for frame in program.read_lines(cut.stdout)) > FRAMES
    assert choices_of(tmp_path / "report.json")["pieces"]["choice"] == "3"
    assert "3 decoders" in cut.stderr


@pytest.mark.parametrize(
    "name",
    [
        "av1_video.mkv",
        "bt601_full_range.mp4",
        "discard_first_keyframe.mp4",
        "h264_10bits.mp4",
        "h265_10bits.mp4",
        "nasa_13013_rotated.mp4",
        "test_non_zero_start.mp4",
        "testsrc2_444_8bit_hevc.mp4",
        "testsrc2_odd_height_and_width_vp9.mp4",
    ],
)
def test_real_samples_that_are_looped_until_they_can_be_cut(zerohop, tmp_path, name):
    if "ZEROHOP_TEST_DATA" not in os.environ:
        pytest.skip("ZEROHOP_TEST_DATA is not set")
    if name.startswith("av1") and not scenes.ffmpeg_has("decoders", "libdav1d"):
        pytest.skip("this FFmpeg cannot decode AV1 in software")
    sample = Path(os.environ["ZEROHOP_TEST_DATA"], "media", name)
    video = tmp_path / name
    scenes.ffmpeg("-stream_loop", -1, "-i", sample, "-an", "-c", "copy", "-frames:v", 200, video)

    def read(decoders):
        folder = tmp_path / decoders
        options = ["--decoders", decoders, "--report", tmp_path / "report.json"]
        frames = zerohop.copy(video, *options, "-o", f"{folder}/")
        return frames, [path.read_bytes() for path in sorted(folder.iterdir())]

    assert read("1") == read("2")
    assert int(choices_of(tmp_path / "report.json")["pieces"]["choice"]) > 1


def test_further_pieces_allocate_nothing(cpu, long_clip, tmp_path):
    scenes.ffmpeg("-stream_loop", 2, "-i", long_clip, "-c", "copy", tmp_path / "longer.mp4")
    counter = heap_counter(Path(program.PATH).parents[1], tmp_path / "heap.json")

    def allocations(source):
        video = tmp_path / "in.mp4"
        video.write_bytes(source.read_bytes())
        cpu.run(video, "--backend", "passthrough", "--decoders", "2", env=os.environ | counter)
        return own_allocations(Counter(json.loads((tmp_path / "heap.json").read_text())))

    assert 0 < allocations(tmp_path / "longer.mp4") <= allocations(long_clip)


def test_the_plan_says_whether_each_video_can_be_cut(long_clip, clip, still):
    options = ["--backend", "passthrough", "--device", "cpu"]
    plan = program.call("plan", long_clip, clip, still, *options).stdout
    assert f"cutting for {long_clip}: possible (pieces of about" in plan
    assert f"cutting for {clip}: one decoder (there are too few frames)" in plan
    assert plan.count("cutting for") == 2


def test_a_pipe_is_left_whole(cpu, long_clip, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    data = scenes.ffmpeg("-i", long_clip, "-c", "copy", "-f", "mpegts", "-")
    threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[data], daemon=True).start()
    frames = cpu.copy(tmp_path / "pipe", "--decoders", "3", "--report", tmp_path / "report.json")

    assert len(frames) == FRAMES
    assert choices_of(tmp_path / "report.json")["cutting"]["detail"] == "it is no regular file"


@pytest.mark.parametrize("count", ["0", "-1", "65"])
def test_an_impossible_count_is_refused(cpu, clip, count):
    result = cpu.attempt(clip, "--backend", "passthrough", f"--decoders={count}")
    assert result.stderr.startswith("error[misconfig.option]")


def test_ctrl_c_stops_every_decoder(zerohop, clip, tmp_path):
    endless = tmp_path / "endless.mp4"
    scenes.ffmpeg("-stream_loop", 200, "-i", clip, "-c", "copy", endless)
    arguments = zerohop.arguments(endless, "--backend", "passthrough", "--decoders", "4", "-o", "-")
    with subprocess.Popen([program.PATH, *arguments], stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(150)]
        process.send_signal(signal.SIGINT)
        lines += process.stdout.readlines()

    assert process.returncode == 130
    assert [json.loads(line)["frame"] for line in lines] == list(range(len(lines)))
    assert len(lines) < 200 * scenes.FRAMES


def test_a_pipeline_file_keeps_the_count(long_clip, tmp_path):
    options = ["--backend", "passthrough", "--device", "cpu", "--decoders", "2"]
    program.call("run", long_clip, *options, "--save-pipeline", tmp_path / "p.json", check=True)
    program.call("run", tmp_path / "p.json", "--report", tmp_path / "report.json", check=True)

    assert choices_of(tmp_path / "report.json")["cutting"]["choice"] == "2 decoders"
