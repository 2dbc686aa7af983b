"""The CPU's back ends and precisions, as the command offers them."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnxruntime import quantization

import program
import scenes
import toy_models


def backends_of(cpu: program.Program, folder: Path, *arguments: object) -> list[dict[str, str]]:
    cpu.run(*arguments, "--report", folder / "report.json")
    choices = json.loads((folder / "report.json").read_text())["choices"]
    return [choice for choice in choices if choice["subject"] == "backend"]


def table(frames: list[dict]) -> np.ndarray:
    found = [item for frame in frames for item in frame["objects"]]
    return np.array(sorted([item["class"], *item["box"], item["score"]] for item in found))


@pytest.fixture(scope="module")
def large_model(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """With enough weights for `auto` to want OpenVINO."""
    path = tmp_path_factory.mktemp("model") / "large.onnx"
    net = toy_models.Builder()
    scores = net.head("images", toy_models.random_filters(160, 1, 1, -6), squash=True)
    net.op("Concat", net.constant(toy_models.cell_boxes(16)), scores, axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 164, len(toy_models.cells())]})
    return path


@pytest.mark.usefixtures("openvino")
def test_auto_takes_openvino_and_says_so(
    cpu: program.Program, still: Path, large_model: Path, tmp_path: Path
) -> None:
    (backend,) = backends_of(cpu, tmp_path, still, "--model", large_model)
    assert backend["choice"] == "openvino"
    doctor = json.loads(program.call("doctor", "--json").stdout)
    has_bf16 = "BF16" in doctor["backends"]["openvino-cpu"]["detail"]
    assert ("BF16" if has_bf16 else "FP32") in backend["detail"]
    plan = program.call("plan", still, "--model", large_model, "--device", "cpu").stdout
    assert "openvino" in plan
    assert "FP32" in plan


def test_without_openvino_only_auto_falls_back(
    cpu: program.Program,
    still: Path,
    large_model: Path,
    tmp_path: Path,
    monkeypatch: pytest.MonkeyPatch,
) -> None:
    (tmp_path / "libopenvino_c.so.9999").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=os.pathsep)
    (backend,) = backends_of(cpu, tmp_path, still, "--model", large_model)
    assert backend["choice"] == "onnxruntime"
    assert "OpenVINO did not load" in backend["detail"]

    for named in ["--backend", "openvino"], ["--precision", "bf16"]:
        assert "[resource.library]" in cpu.attempt(still, "--model", large_model, *named).stderr
    found = json.loads(program.call("doctor", "--json").stdout)["backends"]["openvino-cpu"]
    assert "install OpenVINO" in found["remedy"]


@pytest.mark.usefixtures("openvino")
def test_an_older_openvino_does_not_hide_a_newer_one(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    for ending in "", ".2026.0.0", ".2600":
        (tmp_path / f"libopenvino_c.so{ending}").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path), prepend=os.pathsep)
    assert json.loads(program.call("doctor", "--json").stdout)["libraries"]["openvino"]["available"]


class Noise(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        shape = (2, 1, 3, toy_models.SIZE, toy_models.SIZE)
        self.items = iter(np.random.default_rng(0).random(shape, np.float32))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"images": item} for item in self.items), None)


def split_and_stack_detector(path: Path) -> None:
    """YOLOv8's kind of block, whose values are of both signs, and a box for each cell of 8x8."""
    net, random = toy_models.Builder(), np.random.default_rng(1)

    def layer(source: str, channels: int, filters: int, size: int = 1) -> str:
        kernels = random.choice([-2.0, 2.0], (filters, channels, size, size)) / size / channels**0.5
        return net.op("Conv", source, net.constant(kernels), strides=[size] * 2)

    def silu(value: str) -> str:
        return net.op("Mul", value, net.op("Sigmoid", value))

    stem = silu(layer("images", 3, 32, 8))
    net.nodes.append(onnx.helper.make_node("Split", [stem], ["left", "right"], axis=1))
    residual = net.op("Add", "right", silu(layer("right", 16, 16)))
    logits = layer(net.op("Concat", "left", "right", residual, axis=1), 48, 1)
    scores = net.op("Sigmoid", net.op("Div", logits, net.constant(4)))
    cells = (toy_models.SIZE // 8) ** 2
    rest = net.constant(np.zeros((1, 1, len(toy_models.cells()) - cells)))
    scores = net.op("Concat", net.reshape(scores, [1, 1, cells]), rest, axis=2)
    net.op("Concat", net.constant(toy_models.cell_boxes(8)), scores, axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 5, len(toy_models.cells())]})


@pytest.mark.parametrize("signed", [False, True])
@pytest.mark.parametrize("seven_bits", [False, True])
def test_a_qdq_file_gives_onnxruntimes_scores(
    cpu: program.Program, openvino: list[str], tmp_path: Path, signed: bool, seven_bits: bool
) -> None:
    model, picture = tmp_path / "qdq.onnx", tmp_path / "noise.png"
    split_and_stack_detector(tmp_path / "float.onnx")
    # With their results left as they are, ONNX Runtime's convolutions cannot saturate.
    extras = {"ActivationSymmetric": signed, "OpTypesToExcludeOutputQuantization": ["Conv"]}
    quantization.quantize_static(
        *(tmp_path / "float.onnx", model, Noise()),
        op_types_to_quantize=["Conv"],
        activation_type=quantization.QuantType.QInt8 if signed else quantization.QuantType.QUInt8,
        reduce_range=seven_bits,
        extra_options=extras,
    )
    shape = (toy_models.SIZE, toy_models.SIZE, 3)
    scenes.write_image(picture, np.random.default_rng(2).integers(0, 256, shape, np.uint8))

    job = [picture, "--model", model, "--conf", "0.01", "--max-det", "1000", "--batch", "2"]
    expected = table(cpu.frames(*job, "--backend", "onnxruntime"))
    assert expected[:, -1].std() > 0.02
    np.testing.assert_allclose(table(cpu.frames(*job, *openvino)), expected, atol=0.01)
    (backend,) = backends_of(cpu, tmp_path, *job, *openvino)
    assert ", 1 x " in backend["detail"]
    if signed or seven_bits:
        assert ("integer kernels" in backend["detail"]) != signed


def test_the_precision_is_saved_and_obeyed(
    cpu: program.Program, still: Path, square_finder: list, tmp_path: Path
) -> None:
    saved = tmp_path / "pipeline.json"
    job = [still, *square_finder, "--backend", "onnxruntime", "-o", tmp_path / "out.jsonl"]
    cpu.run(*job, "--precision", "fp32", "--save-pipeline", saved)
    assert '"precision": "fp32"' in saved.read_text()

    saved.write_text(saved.read_text().replace('"fp32"', '"fp16"'))
    assert "[misconfig.backend]" in program.call("run", saved).stderr


def test_each_model_has_its_rows_in_the_report(
    still: Path, square_finder: list, tmp_path: Path
) -> None:
    twin = tmp_path / "twin.onnx"
    twin.write_bytes(square_finder[1].read_bytes())
    nodes = [{"type": "video_input", "name": "in", "options": {"sources": [str(still)]}}]
    for model in square_finder[1], twin:
        results = tmp_path / f"{model.stem}.jsonl"
        nodes.append({"type": "predict", "inputs": ["in"], "options": {"model": str(model)}})
        nodes.append({"type": "write_results", "options": {"path": str(results)}})
    (tmp_path / "p.json").write_text(json.dumps({"version": 1, "nodes": nodes}))

    report = tmp_path / "report.json"
    result = program.call("run", tmp_path / "p.json", "--device", "cpu", "--report", report)
    assert result.returncode == 0, result.stderr
    choices = json.loads(report.read_text())["choices"]
    for subject in "model", "backend":
        details = [choice["detail"] for choice in choices if choice["subject"] == subject]
        assert sorted(detail.split(":")[0] for detail in details) == ["squares.onnx", "twin.onnx"]
