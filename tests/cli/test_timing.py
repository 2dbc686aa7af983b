"""Every frame once, at its true time, from files and pipes; and the sound in step with it."""

import io
import json
import signal
import subprocess
import wave

import numpy as np
import pytest

import footage as videos
import program
import scenes


def times_of(frames):
    return [frame["time"] for frame in frames]


def assert_timing(zerohop, video, expected, folder):
    frames = zerohop.copy(video, "-o", folder / "out.mp4")
    assert [frame["frame"] for frame in frames] == list(range(len(expected)))
    assert times_of(frames) == pytest.approx(expected, abs=1e-4)
    assert scenes.probe(folder / "out.mp4")[1] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", videos.TIMINGS)
def test_times_are_ffmpegs_from_the_first_frame(zerohop, footage, tmp_path, name):
    times = np.array(scenes.probe(footage(name))[1])
    assert len(times) == 40
    assert_timing(zerohop, footage(name), times - times[0], tmp_path)


def test_raw_h264_is_timed_by_its_own_rate(zerohop, footage, tmp_path):
    assert_timing(zerohop, footage("raw.h264"), np.arange(40) * 1001 / 30000, tmp_path)


def test_frames_that_an_edit_list_hides_are_left_out(zerohop, footage, tmp_path):
    scenes.ffmpeg("-ss", "0.5", "-i", footage("b-frames.mp4"), "-c", "copy", tmp_path / "cut.mp4")
    times = np.array(scenes.probe(tmp_path / "cut.mp4")[1])
    assert len(times) == 25
    assert_timing(zerohop, tmp_path / "cut.mp4", times - times[0], tmp_path)


@pytest.mark.parametrize("frames", [10, 40])
def test_time_goes_on_where_the_clock_jumps_back(zerohop, tmp_path, frames):
    scenes.write_video(tmp_path / "part.ts", [scenes.patches()] * frames, rate="25")
    (tmp_path / "joined.ts").write_bytes((tmp_path / "part.ts").read_bytes() * 3)
    assert_timing(zerohop, tmp_path / "joined.ts", np.arange(3 * frames) / 25, tmp_path)


@pytest.mark.parametrize(
    "name", ["b-frames.mp4", "index-first.mp4", "b-frames.mkv", "late-start.ts", "raw.h264"]
)
def test_standard_input_gives_what_the_file_does(zerohop, footage, name):
    command = [program.PATH, *zerohop.arguments("-", "--backend", "passthrough", "-o", "-")]
    data = footage(name).read_bytes()
    piped = subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True, timeout=200)
    expected = [frame | {"source": "-"} for frame in zerohop.copy(footage(name))]
    assert program.read_lines(piped.stdout.decode()) == expected


def test_one_interrupt_ends_a_run_whose_pipe_has_stalled(cpu, tmp_path):
    scenes.write_video(tmp_path / "in.ts", [scenes.patches()] * 200)
    outputs = ["-o", "-", "-o", tmp_path / "out.mp4"]
    command = [program.PATH, *cpu.arguments("-", "--backend", "passthrough", *outputs)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write((tmp_path / "in.ts").read_bytes())
        process.stdin.flush()
        for _ in range(180):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        lines = 180 + len(process.stdout.readlines())
        assert process.wait(timeout=100) == 130
    assert scenes.count_frames(tmp_path / "out.mp4") == lines


def loud_spans(video):
    """When the sound is loud, in seconds from the first frame, as FFmpeg plays it."""
    rate = 8000
    from_zero = ["-copyts", "-i", video, "-af", f"aresample={rate}:async=1:first_pts=0", "-ac", "1"]
    with wave.open(io.BytesIO(scenes.ffmpeg(*from_zero, "-vn", "-f", "wav", "-"))) as sound:
        samples = np.frombuffer(sound.readframes(100 * rate), "<i2")
    loud = np.flatnonzero(np.abs(samples) > 3000) / rate - scenes.probe(video)[1][0]
    spans = np.split(loud, np.flatnonzero(np.diff(loud) > 0.3) + 1)
    return np.array([(span[0], span[-1]) for span in spans])


def sound_choice(report):
    choices = json.loads(report.read_text())["choices"]
    (found,) = (item for item in choices if item["subject"].startswith("sound"))
    return found["choice"], found["detail"].split()[0]


@pytest.mark.parametrize("name", videos.SOUNDS)
def test_the_sound_stays_in_step(zerohop, footage, tmp_path, name):
    if name == "surround.mkv" and not scenes.ffmpeg_has("decoders", "ac3"):
        pytest.skip("this FFmpeg lacks AC-3")
    zerohop.copy(footage(name), "-o", tmp_path / "out.mp4", "--report", tmp_path / "report.json")

    assert np.allclose(loud_spans(tmp_path / "out.mp4"), [[videos.BEEP_SECONDS, 3]], atol=0.03)
    copied = {"aac.mp4": "aac", "aac.mkv": "aac", "mp3.mkv": "mp3"}
    expected = (copied[name], "copied") if name in copied else ("aac", "converted")
    assert sound_choice(tmp_path / "report.json") == expected


def test_each_video_gets_the_sound_up_to_its_last_frame(cpu, footage, tmp_path):
    outputs = ["-o", tmp_path / "a.mp4", "-o", tmp_path / "b.mp4"]
    cpu.copy(footage("aac.mp4"), "--max-frames", "20", *outputs)
    assert (tmp_path / "a.mp4").read_bytes() == (tmp_path / "b.mp4").read_bytes()
    assert np.allclose(loud_spans(tmp_path / "a.mp4"), [[videos.BEEP_SECONDS, 2]], atol=0.1)


def test_sound_follows_the_video_where_the_clock_jumps_back(cpu, footage, tmp_path):
    (tmp_path / "joined.ts").write_bytes(footage("aac-late.ts").read_bytes() * 3)
    cpu.copy(tmp_path / "joined.ts", "-o", tmp_path / "out.mp4")
    expected = [[start + videos.BEEP_SECONDS, start + 3] for start in (0, 3, 6)]
    assert np.allclose(loud_spans(tmp_path / "out.mp4"), expected, atol=0.11)


@pytest.mark.parametrize("delay", [-1, 2.5, 40])
def test_sound_that_starts_early_or_late_keeps_its_place(cpu, footage, tmp_path, delay):
    scenes.write_video(tmp_path / "silent.mkv", [scenes.patches()] * 50, rate="1")
    video = ["-itsoffset", max(-delay, 0), "-i", tmp_path / "silent.mkv"]
    sound = ["-itsoffset", max(delay, 0), "-i", footage("aac.mp4")]
    scenes.ffmpeg(*video, *sound, "-map", "0:v", "-map", "1:a", "-c", "copy", tmp_path / "in.mkv")
    cpu.copy(tmp_path / "in.mkv", "-o", tmp_path / "out.mp4")
    expected = [[videos.BEEP_SECONDS + delay, 3 + delay]]
    assert np.allclose(loud_spans(tmp_path / "out.mp4"), expected, atol=0.03)
