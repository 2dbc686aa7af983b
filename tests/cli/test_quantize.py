"""`zerohop quantize`, against ONNX's checker and ONNX Runtime."""

import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest

import program
import scenes
import toy_models
from staged_models import CLASSES, SIZE, WIDTH, gated_by_position, infer, stored, yolo11, yolox
from test_errors import assert_error
from test_sizes import needs_data, network_in, pack


def texture(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (16, 16, 3), np.uint8)
    return cv2.resize(noise, SIZE)


def unseen(batch=1):
    return np.stack([texture(100 + item) for item in range(batch)]).transpose(0, 3, 1, 2) / 255


@pytest.fixture(scope="module")
def textures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("textures")
    for seed in range(9):
        scenes.write_image(folder / f"{seed}.png", texture(seed))
    return folder


def quantize(model, *arguments, name="int8.onnx", folder=None):
    output = (folder or model.parent) / name
    result = program.call("quantize", model, *arguments, "-o", output)
    assert (result.returncode, result.stdout) == (0, ""), result.stderr
    return output, result.stderr


@pytest.fixture(scope="module")
def made(tmp_path_factory, textures):
    """A model, its INT8 copy, and what the command said."""
    model = yolo11(tmp_path_factory.mktemp("made") / "float.onnx")
    return model, *quantize(model, textures)


class Wiring:
    def __init__(self, model):
        self.model, self.values = model, stored(model)
        self.makers = {name: node for node in model.graph.node for name in node.output}

    def nodes(self, kind):
        return [node for node in self.model.graph.node if node.op_type == kind]

    def is_dequantized(self, name):
        return name in self.makers and self.makers[name].op_type == "DequantizeLinear"

    def int8_convolutions(self):
        return [node for node in self.nodes("Conv") if self.is_dequantized(node.input[1])]

    def float_weights(self):
        names = [node.input[1] for node in self.nodes("Conv")]
        return [self.values[name].shape for name in names if name in self.values]

    def scales(self):
        return {node.input[0]: self.values[node.input[1]] for node in self.nodes("QuantizeLinear")}


def score_error(original, quantized, pixels):
    """Relative to how much the scores vary."""
    before, after = (infer(model, pixels) for model in (original, quantized))
    scores = np.s_[:, 4:] if before.shape[1] == 4 + CLASSES else np.s_[..., 4:]
    return np.sqrt(np.mean((after[scores] - before[scores]) ** 2)) / before[scores].std()


def test_the_file_has_the_documented_form(made):
    original, wiring = onnx.load(made[0]), Wiring(onnx.load(made[1]))
    weights = {node.output[0]: node.input[1] for node in Wiring(original).nodes("Conv")}
    # The stem, the depthwise layer and the head's bins.
    assert wiring.float_weights() == [(WIDTH, 3, 3, 3), (WIDTH, 1, 3, 3), (1, 16, 1, 1)]
    for node in wiring.int8_convolutions():
        pair, filters = (wiring.makers[name] for name in node.input[:2])
        assert wiring.makers[pair.input[0]].op_type == "QuantizeLinear"
        assert wiring.makers[pair.input[0]].input[1:] == pair.input[1:]
        scale, zero = (wiring.values[name] for name in pair.input[1:])
        assert (scale.shape, zero.dtype, zero) == ((), np.int8, 0)

        steps, scales, zeros = (wiring.values[name] for name in filters.input)
        assert (steps.dtype, zeros.dtype, zeros.any()) == (np.int8, np.int8, False)
        assert (np.abs(steps).max((1, 2, 3)) == 127).all()
        exact = stored(original)[weights[node.output[0]]] / scales[:, None, None, None]
        assert np.abs(steps - exact).max() < 0.501
        assert wiring.values[node.input[2]].dtype == np.float32

    scales = wiring.scales()
    assert all(wiring.makers[name].op_type != "Conv" for name in scales)
    # The block's shortcut, and the one around the attention.
    shortcuts = {node.input[0] for node in wiring.nodes("Add")}
    assert len(shortcuts & {node.input[0] for node in wiring.int8_convolutions()}) == 2
    joined = [node for node in wiring.nodes("Concat") if node.output[0] in scales]
    shared = [(name, node.output[0]) for node in joined for name in node.input if name in scales]
    assert len(shared) >= 2
    assert all(scales[part] == scales[whole] for part, whole in shared)
    assert wiring.model.metadata_props == original.metadata_props


@pytest.mark.parametrize(
    ("make", "options"),
    [
        (yolo11, {}),
        (yolo11, {"half": True}),
        (yolo11, {"opset": 11, "tamper": gated_by_position}),
        (yolo11, {"opset": 12, "measured": True, "batch": 2}),
        (yolox, {"opset": 11}),
    ],
)
def test_outputs_stay_close_on_other_pictures(textures, tmp_path, make, options):
    model = make(tmp_path / "float.onnx", **options)
    int8 = onnx.load(quantize(model, textures)[0])
    pixels = unseen(options.get("batch", 1))
    pixels = pixels[:, ::-1] * 255 if make is yolox else pixels
    assert len(Wiring(int8).int8_convolutions()) >= 14
    assert 0 < score_error(onnx.load(model), int8, pixels) < 0.1


def test_an_old_softmax_keeps_its_meaning(textures, tmp_path):
    def over_all_cells(net, stem):
        return net.op("Mul", net.op("Softmax", stem, axis=2), net.floats(1000))

    model = yolo11(tmp_path / "float.onnx", over_all_cells, opset=12)
    int8 = onnx.load(quantize(model, textures)[0])
    assert score_error(onnx.load(model), int8, unseen()) < 0.1


def test_a_layer_that_int8_would_ruin_stays_float(textures, tmp_path):
    def lopsided(net, stem):
        gains = np.array([500] + [1] * (WIDTH - 1))
        small = net.op("MaxPool", stem, kernel_shape=[4, 4], strides=[4, 4])
        wide = net.op("Mul", small, net.floats(gains[:, None, None]))
        back = net.op("Conv", wide, net.floats(np.diag(1 / gains)[..., None, None]))
        return net.op("Resize", back, "", net.constant([1, 1, 4, 4]))

    model = yolo11(tmp_path / "float.onnx", lopsided)
    int8 = onnx.load(quantize(model, textures)[0])
    assert Wiring(int8).float_weights()[1:-1] == [(WIDTH, WIDTH, 1, 1), (WIDTH, 1, 3, 3)]
    assert score_error(onnx.load(model), int8, unseen()) < 0.1

    unsearched = onnx.load(quantize(model, textures, "--no-search")[0])
    assert Wiring(unsearched).float_weights()[1:-1] == [(WIDTH, 1, 3, 3)]


def test_the_message_counts_what_the_two_files_hold_and_find(cpu, made, textures):
    model, int8, message = made
    wiring = Wiring(onnx.load(int8))
    assert f"{len(wiring.int8_convolutions())} of {len(wiring.nodes('Conv'))} conv" in message
    pattern = r"In the 9 frames it finds (\d+) of the original's (\d+) objects.* and (\d+) more"
    matched, originals, more = map(int, re.search(pattern, message).groups())

    def count(path):
        frames = cpu.frames(textures, "--model", path, "--backend", "onnxruntime")
        return sum(len(frame["objects"]) for frame in frames)

    assert originals > 20
    assert originals == pytest.approx(count(model), rel=0.05)
    assert matched + more == pytest.approx(count(int8), rel=0.1)
    assert 0.7 * originals < matched <= originals


def test_the_same_inputs_give_the_same_bytes_on_fewer_cores(made, textures, tmp_path):
    core = {min(os.sched_getaffinity(0))}
    arguments = ["quantize", made[0], textures, "-o", tmp_path / "again.onnx"]
    program.call(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, core))
    assert (tmp_path / "again.onnx").read_bytes() == made[1].read_bytes()


def test_frames_come_from_the_whole_of_every_input(made, tmp_path):
    black = np.zeros((*SIZE, 3), np.uint8)
    scenes.write_video(tmp_path / "dark.mp4", [black] * 50)
    scenes.write_video(tmp_path / "late.mp4", [black] * 35 + [texture(0)] * 15)
    scenes.write_image(tmp_path / "one.png", texture(0))

    def first_scale(*inputs):
        paths = [tmp_path / name for name in inputs]
        int8, message = quantize(made[0], *paths, "--frames", "6", folder=tmp_path)
        assert " 6 frames" in message
        return next(iter(Wiring(onnx.load(int8)).scales().values()))

    dark = first_scale("dark.mp4")
    assert first_scale("late.mp4") > 3 * dark
    assert first_scale("dark.mp4", "one.png") > 3 * dark
    assert first_scale(*["dark.mp4"] * 7, *["one.png"] * 7) > 3 * dark


def test_a_package_keeps_its_manifest(made, textures, tmp_path):
    (tmp_path / "names").write_text("\n".join(f"thing {index}" for index in range(CLASSES)))
    package = tmp_path / "float.tar.gz"
    program.call("pack", made[0], "--labels", tmp_path / "names", "-o", package)
    int8, _ = quantize(package, textures, name="int8.tar.gz")
    before, after = (
        json.loads(program.call("inspect", p, "--json").stdout) for p in (package, int8)
    )
    assert after["manifest"] == before["manifest"]
    assert network_in(int8) == onnx.load(made[1])
    result = program.call("quantize", package, textures, "-o", tmp_path / "bare.onnx")
    assert_error(result, 2, "misconfig.option", "manifest", ".tar.gz")


def test_it_goes_with_another_size_in_either_order(made, textures, tmp_path):
    wide = onnx.load(yolo11(tmp_path / "wide.onnx", size=(128, 64)))
    first = onnx.load(quantize(made[0], textures, "--size", "128x64", folder=tmp_path)[0])
    second = network_in(pack(made[1], (128, 64), folder=tmp_path))
    for model in first, second:
        assert 0 < score_error(wide, model, unseen()[:, :, :64]) < 0.1


def test_a_terminal_shows_the_progress(made, textures, tmp_path):
    ours, theirs = pty.openpty()
    command = [program.PATH, "quantize", made[0], textures, "-o", tmp_path / "int8.onnx"]
    shown = b""
    with subprocess.Popen(command, stderr=theirs), os.fdopen(ours, "rb", buffering=0) as screen:
        os.close(theirs)
        while b"Saved" not in shown:
            shown += screen.read(4096)
    assert re.search(rb"100%  Reading.*\d%  Calibrating.*100%  Comparing", shown, re.S), shown
    assert "%  " not in made[2]


def test_frames_with_no_object_get_a_warning(tmp_path):
    def blind(net, stem):
        return net.op("Mul", stem, net.floats(0))

    scenes.write_image(tmp_path / "one.png", texture(0))
    int8, message = quantize(yolo11(tmp_path / "float.onnx", blind, bias=-20), tmp_path / "one.png")
    assert "warning: the original finds no object in the 1 frame," in message
    assert np.isfinite(infer(onnx.load(int8), unseen())).all()


def test_what_cannot_be_quantised(made, textures, tmp_path):
    def attempt(model, *arguments):
        result = program.call("quantize", model, *arguments, "-o", tmp_path / "out/int8.onnx")
        assert not (tmp_path / "out").exists()
        return result

    assert_error(attempt(made[1], textures), 1, "model.quantized")
    toy_models.random_yolov8(tmp_path / "stems.onnx")
    assert_error(attempt(tmp_path / "stems.onnx", textures), 1, "model.not_quantizable", "16")
    toy_models.random_end_to_end(tmp_path / "ranks.onnx")
    assert_error(attempt(tmp_path / "ranks.onnx", textures), 1, "model.not_quantizable", "ranks or")
    old = yolo11(tmp_path / "old.onnx", opset=10)
    assert_error(attempt(old, textures), 1, "model.not_quantizable", "opset 10")
    broken = yolo11(tmp_path / "nan.onnx", lambda net, stem: net.op("Div", stem, net.floats(0)))
    assert_error(attempt(broken, textures), 1, "model.not_quantizable", "NaN")
    toy_models.with_output(tmp_path / "other.onnx", [1, 1000])
    assert_error(attempt(tmp_path / "other.onnx", textures), 1, "model.unknown_layout")

    (tmp_path / "empty").mkdir()
    assert_error(attempt(made[0], tmp_path / "empty"), 1, "io.empty")
    assert_error(attempt(made[0], textures, tmp_path / "gone.mp4"), 1, "io.not_found")
    assert_error(attempt(made[0], textures, "--frames", "0"), 2, "misconfig.option", "frames")
    assert_error(attempt(made[0]), 2, "misconfig.usage", "INPUT")


def test_no_input_is_overwritten(made, textures, tmp_path):
    model, picture = tmp_path / "model.onnx", tmp_path / "picture.onnx"
    shutil.copy(made[0], model)
    shutil.copy(textures / "0.png", picture)
    (tmp_path / "link.onnx").symlink_to(model)
    for output in model, picture, tmp_path / "link.onnx":
        result = program.call("quantize", model, picture, "-o", output)
        assert_error(result, 1, "io.would_overwrite")
    assert model.read_bytes() == made[0].read_bytes()
    result = program.call("quantize", model, textures, "-o", tmp_path / "int8.mp4")
    assert_error(result, 2, "misconfig.option", ".onnx")


@needs_data
def test_real_yolox_agrees_on_photographs_that_it_has_not_seen(cpu, tmp_path):
    data = Path(os.environ["ZEROHOP_TEST_DATA"])
    model, photographs = data / "models/yolox_nano.onnx", sorted((data / "coco/images").iterdir())
    int8, _ = quantize(model, *photographs[:4], "--size", "256", folder=tmp_path)
    onnx.checker.check_model(int8, full_check=True)
    sure = found = 0
    options = [*photographs[4:28], "--size", "256", "--backend", "onnxruntime", "--model"]
    runs = cpu.frames(*options, model), cpu.frames(*options, int8)
    for before, after in zip(*runs, strict=True):
        for item in before["objects"]:
            if item["score"] > 0.5:
                sure += 1
                found += any(
                    other["class"] == item["class"]
                    and np.abs(np.subtract(other["box"], item["box"])).max() < 48
                    for other in after["objects"]
                )
    assert found >= 0.8 * sure > 10
