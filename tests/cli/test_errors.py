import re
import shutil
import subprocess
import wave

import pytest

import program
import scenes
import toy_models


def assert_error(result, status, code, *words):
    assert result.returncode == status, result.stderr
    assert re.fullmatch(rf"error\[{code}\]: .+; .+\n", result.stderr), result.stderr
    assert all(word in result.stderr for word in words), result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("options", "code", "word"),
    [
        (["--nonsense"], "misconfig.usage", "--nonsense"),
        (["-o", "out.xyz"], "misconfig.usage", ".jsonl"),
        (["--backend", "magic"], "misconfig.usage", "onnxruntime"),
        (["--report", "-"], "misconfig.usage", "standard output"),
        (["--size", "64x"], "misconfig.usage", "640x384"),
        (["--conf", "high"], "misconfig.usage", "--conf"),
        (["--conf", "1.5"], "misconfig.option", "0 to 1"),
        (["--conf", "nan"], "misconfig.option", "nan"),
        (["--batch", "0"], "misconfig.option", "batch"),
        (["--max-frames", "-1"], "misconfig.option", "frames"),
        (["--device", "gpu"], "misconfig.option", "cuda:N"),
        (["--classes", "blue"], "misconfig.option", "red, green"),
    ],
)
def test_bad_usage_exits_with_2(clip, square_finder, options, code, word):
    assert_error(program.call("run", clip, *square_finder, *options), 2, code, word)


def test_what_is_missing_from_a_command_is_named(clip):
    assert_error(program.call(), 2, "misconfig.usage", "zerohop run")
    assert_error(program.call("run"), 2, "misconfig.usage", "INPUT")
    assert_error(program.call("run", clip), 2, "misconfig.usage", "--model")
    assert "--track" in program.call("run", "--help").stdout


def test_unusable_inputs_each_have_their_code(cpu, square_finder, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "bare").mkdir()
    (tmp_path / "text.mp4").write_text("not a video\n" * 100)
    (tmp_path / "notes.txt").write_text("not a video\n" * 10000)
    kept = tmp_path / "kept.jsonl"
    kept.write_text("earlier results")

    for name, code in [
        ("gone.mp4", "io.not_found"),
        ("empty.mp4", "io.empty"),
        ("bare", "io.empty"),
        ("notes.txt", "codec.unrecognised"),
        ("text.mp4", "codec.unrecognised"),
    ]:
        assert_error(cpu.attempt(tmp_path / name, *square_finder, "-o", kept), 1, code, name)
    assert kept.read_text() == "earlier results"


def test_a_file_that_cannot_be_read_is_not_called_missing(cpu, clip, tmp_path):
    # Permissions would not stop root.
    (tmp_path / "loop.onnx").symlink_to("loop.onnx")
    result = cpu.attempt(clip, "--model", tmp_path / "loop.onnx")
    assert_error(result, 1, "io.unreadable", "loop.onnx")


def test_a_codec_that_ffmpeg_lacks_is_refused(cpu, clip, square_finder, tmp_path):
    video = tmp_path / "unknown.mkv"
    scenes.ffmpeg("-i", clip, "-c", "copy", video)
    video.write_bytes(video.read_bytes().replace(b"V_MPEG4/ISO/AVC", b"V_NOBODY/HAS/IT"))
    assert_error(cpu.attempt(video, *square_finder), 1, "codec.unsupported", "unknown.mkv")


def test_sound_alone_is_no_video(cpu, square_finder, tmp_path):
    if not scenes.ffmpeg_has("demuxers", "wav"):
        pytest.skip("this FFmpeg reads no sound")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    assert_error(cpu.attempt(tmp_path / "sound.wav", *square_finder), 1, "codec.no_video")


def test_control_characters_in_a_name_do_not_reach_the_terminal(cpu, square_finder):
    assert_error(cpu.attempt("a\x1b[2J\n.mp4", *square_finder), 1, "io.not_found", r"a\x1b[2J\x0a")


def test_unusable_models_are_refused_and_never_guessed(cpu, clip, tmp_path):
    def attempt(name, *options):
        return cpu.attempt(clip, "--model", tmp_path / name, *options)

    (tmp_path / "my best.pt").write_bytes(b"PK\x03\x04")
    command = f"yolo export model='{tmp_path}/my best.pt' format=onnx"
    assert_error(attempt("my best.pt"), 1, "model.not_onnx", command)
    (tmp_path / "page.onnx").write_text("<html>404</html>")
    assert_error(attempt("page.onnx"), 1, "model.invalid")
    assert_error(attempt("gone.onnx"), 1, "io.not_found")

    for shape in [1, 1000], [1, 1575, 85], [1, 300, 6], [1, 84, 526]:
        toy_models.with_output(tmp_path / "other.onnx", shape)
        assert_error(attempt("other.onnx"), 1, "model.unknown_layout", str(shape), "160, 160]")
    toy_models.square_finder(tmp_path / "pose.onnx", task="pose")
    assert_error(attempt("pose.onnx"), 1, "model.unknown_layout", "'pose'")
    toy_models.square_finder(tmp_path / "names.onnx", names="{0: 'red'}")
    assert_error(attempt("names.onnx"), 1, "model.labels", "1 classes", "has 2")
    toy_models.random_yolov5(tmp_path / "names.onnx", names="['a', 'b']")
    assert_error(attempt("names.onnx"), 1, "model.labels", "2 classes", "has 3")
    assert_error(attempt("other.onnx", "--size", "320"), 1, "model.fixed_size", "160x160")


def test_nothing_falls_back_in_silence(cpu, clip, square_finder):
    result = program.call("run", clip, *square_finder, "--device", "cuda:99")
    assert_error(result, 1, "resource.no_gpu")
    assert_error(cpu.attempt(clip, *square_finder, "--decode", "hardware"), 1, "codec.no_hardware")
    for backend in "native", "tensorrt":
        result = cpu.attempt(clip, *square_finder, "--backend", backend)
        assert result.returncode != 0
        assert re.match(r"error\[\w+\.\w+\]: .*GPU", result.stderr)


def test_no_output_overwrites_an_input(cpu, clip, still, square_finder, tmp_path):
    video = shutil.copy(clip, tmp_path / "out-squares.mp4")
    image = shutil.copy(still, tmp_path / "photo.jpg")
    (tmp_path / "links").mkdir()
    (tmp_path / "links/photo.jpg").symlink_to(image)
    for arguments in [
        [tmp_path / "links", "-o", f"{tmp_path}/"],
        [tmp_path, "--report", image],
        [clip, still, "-o", tmp_path / "y.mp4", "--report", tmp_path / "y-squares-0.mp4"],
        [video, "-o", video],
        [video, "--report", video],
        [video, clip, "-o", tmp_path / "out.mp4"],
        [tmp_path, "-o", f"{tmp_path}/"],
        [image, "-o", f"{tmp_path}/"],
    ]:
        assert_error(cpu.attempt(*arguments, *square_finder), 1, "io.would_overwrite")
    assert video.read_bytes() == clip.read_bytes()
    assert image.read_bytes() == still.read_bytes()


@pytest.mark.parametrize("name", ["out.jsonl", "out.mp4"])
def test_a_full_disk_is_an_error(cpu, clip, square_finder, tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    assert_error(cpu.attempt(clip, *square_finder, "-o", tmp_path / name), 1, "io.disk_full")


def test_a_closed_pipe_is_an_error(cpu, clip, square_finder):
    command = [program.PATH, *cpu.arguments(clip, *square_finder, "-o", "-")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read().startswith(b"error[io.closed_pipe]")
    assert process.returncode == 1
