import json

import pytest

import program
import toy_models

AWKWARD_NAMES = ["no", "1e3", "null", "- a: [b] #c", "'\" \\u0041\t\n", "\x7f\x85\u2028 é 🚲"]


def bench(zerohop, *arguments):
    options = ["--device", zerohop.device, "--cache-dir", zerohop.cache, "--seconds", "0.05"]
    return program.call("bench", *arguments, *options)


def test_a_detector_is_measured_and_saved(zerohop, square_finder, tmp_path):
    saved = tmp_path / "out/result.json"
    result = bench(zerohop, square_finder[1], "--batch", "1", "--layers", "-o", saved)
    assert result.returncode == 0, result.stderr
    assert list(saved.parent.iterdir()) == [saved]

    report = json.loads(saved.read_text())
    assert report["inputs"] == [{"name": "images", "type": "float32", "shape": [1, 3, 160, 160]}]
    for measured in report["latency"], report["throughput"]:
        assert measured["fps"] == pytest.approx(measured["frames"] / measured["seconds"])
        assert list(measured["batch_ms"].values()) == sorted(measured["batch_ms"].values())
    assert f"{report['throughput']['fps']:.1f} frames a second at batch 1" in result.stdout
    assert report["layers_status"] == "measured"
    assert result.stdout.count("\nlayer ") == len(report["layers"]) > 3
    if zerohop.device == "cpu":
        assert report["telemetry"]["status"] == "the device is no NVIDIA GPU"
        assert report["telemetry"]["mean_watts"] is None


def test_yaml_reads_as_json_does_and_text_stays_text(cpu, tmp_path):
    yaml = pytest.importorskip("yaml")
    model = tmp_path / "yes: #1.onnx"
    toy_models.sum_and_product(model, AWKWARD_NAMES, [1, 2])
    for name in "result.json", "result.yaml":
        assert bench(cpu, model, "--layers", "-o", tmp_path / name).returncode == 0

    def outline(value):
        if isinstance(value, dict):
            return {key: outline(item) for key, item in value.items()}
        if isinstance(value, list):
            return sorted((outline(item) for item in value), key=str)
        return type(value) if isinstance(value, int | float) else value

    report = yaml.safe_load((tmp_path / "result.yaml").read_bytes())
    assert outline(report) == outline(json.loads((tmp_path / "result.json").read_bytes()))
    assert [port["name"] for port in report["inputs"]] == AWKWARD_NAMES
    assert report["model"] == str(model)


def test_open_axes_are_asked_for(cpu, tmp_path):
    model = tmp_path / "open.onnx"
    toy_models.sum_and_product(model, ["a", "b"], ["batch", 3, "height", "width"])
    assert "error[misconfig.input_shape]" in bench(cpu, model).stderr
    result = bench(cpu, model, "--size", "6x4", "--shape", "b=1x3x1x6", "--batch", "2")
    assert "a: float32 [1, 3, 4, 6]" in result.stdout
    assert "b: float32 [1, 3, 1, 6]" in result.stdout
    assert "at batch 2" in result.stdout


@pytest.mark.parametrize(
    "fault",
    [["-o", "x.txt"], ["--batch", "0"], ["--shape", "images"], ["--shape", "images=1x"]],
)
def test_bad_usage_measures_nothing(cpu, square_finder, fault):
    result = bench(cpu, square_finder[1], *fault)
    assert (result.returncode, result.stdout) == (2, "")
