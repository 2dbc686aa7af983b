"""`--size` on a fixed-size export, against an export at that size."""

import json
import os
import tarfile
from pathlib import Path

import numpy as np
import onnx
import pytest

import program
import staged_models
import toy_models
from staged_models import WIDTH, gated_by_position, infer, yolo11, yolox
from test_errors import assert_error

WIDE = (192, 96)
needs_data = pytest.mark.skipif(
    "ZEROHOP_TEST_DATA" not in os.environ, reason="ZEROHOP_TEST_DATA is not set"
)


def pack(model, size, name="packed.tar.gz", folder=None):
    package = (folder or model.parent) / name
    result = program.call("pack", model, "--size", "{}x{}".format(*size), "-o", package)
    assert result.returncode == 0, result.stderr
    return package


def network_in(package):
    with tarfile.open(package) as archive:
        return onnx.load_from_string(archive.extractfile("network.onnx").read())


def noise(size, batch=1):
    return np.random.default_rng(0).random((batch, 3, *size[::-1]), np.float32)


@pytest.mark.parametrize("make", [yolo11, yolox])
@pytest.mark.parametrize(
    ("size", "options"),
    [
        (WIDE, {}),
        ((32, 256), {}),
        ((256, 64), {"measured": True}),
        (WIDE, {"half": True}),
        (WIDE, {"opset": 11}),
        (WIDE, {"batch": 2}),
    ],
)
def test_the_network_equals_an_export_at_that_size(tmp_path, make, size, options):
    resized = network_in(pack(make(tmp_path / "square.onnx", **options), size))
    exported = onnx.load(make(tmp_path / "wide.onnx", size=size, **options))
    pixels = noise(size, options.get("batch", 1))
    np.testing.assert_allclose(infer(resized, pixels), infer(exported, pixels), 1e-5, 1e-6)
    assert resized.graph.output == exported.graph.output
    assert resized.metadata_props == exported.metadata_props


@pytest.mark.parametrize("opset", [11, 17])
def test_other_blocks_and_a_dynamic_batch(tmp_path, opset):
    model = onnx.load(yolo11(tmp_path / "square.onnx", gated_by_position, opset=opset))
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = "batch"
    onnx.save(model, tmp_path / "square.onnx")
    resized = network_in(pack(tmp_path / "square.onnx", WIDE))
    exported = onnx.load(yolo11(tmp_path / "wide.onnx", gated_by_position, opset=opset, size=WIDE))
    np.testing.assert_allclose(infer(resized, noise(WIDE)), infer(exported, noise(WIDE)), 1e-5)


def test_a_package_is_resized_again(tmp_path):
    package = pack(yolo11(tmp_path / "square.onnx"), WIDE)
    again = network_in(pack(package, WIDE[::-1], "again.tar.gz"))
    exported = onnx.load(yolo11(tmp_path / "tall.onnx", size=WIDE[::-1]))
    pixels = noise(WIDE[::-1])
    np.testing.assert_allclose(infer(again, pixels), infer(exported, pixels), 1e-5, 1e-6)


def test_weights_in_other_files_and_nodes_out_of_order(tmp_path):
    model = onnx.load(yolo11(tmp_path / "square.onnx"))
    model.graph.node.reverse()
    onnx.save(model, tmp_path / "odd.onnx", save_as_external_data=True, size_threshold=0)
    exported = onnx.load(yolo11(tmp_path / "wide.onnx", size=WIDE))
    resized = network_in(pack(tmp_path / "odd.onnx", WIDE))
    np.testing.assert_allclose(infer(resized, noise(WIDE)), infer(exported, noise(WIDE)), 1e-5)


def test_a_run_finds_what_an_export_at_that_size_finds(zerohop, still, tmp_path):
    square, wide = yolo11(tmp_path / "square.onnx"), yolo11(tmp_path / "wide.onnx", size=WIDE)

    def scores(*options):
        [frame] = zerohop.frames(still, "--conf", "0.01", "--iou", "1", "--model", *options)
        return [item["score"] for item in frame["objects"]]

    # The square one goes first, to leave its tuning in the cache.
    assert scores(square) != pytest.approx(scores(wide), abs=0.005)
    assert scores(square, "--size", "192x96") == pytest.approx(scores(wide), abs=0.005)


def test_each_size_has_a_hash_of_its_own_and_suits_the_native_engine(still, tmp_path):
    model = yolo11(tmp_path / "square.onnx", measured=True)

    def hash_at(size):
        options = ["--size", size, "--device", "cuda", "--backend", "native", "--json"]
        result = program.call("plan", still, "--model", model, *options)
        assert result.returncode == 0, result.stderr
        steps = json.loads(result.stdout)["steps"]
        choices = [choice for step in steps for choice in step["choices"]]
        return next(choice["choice"] for choice in choices if choice["subject"] == "hash")

    assert len({hash_at(size) for size in ["128", "192x96", "96x192", "192x96"]}) == 3


def learned_positions(net, stem):
    return net.op("Add", stem, net.floats(net.random.normal(size=(1, WIDTH, 64, 64))))


def relative_positions(net, stem):
    ramp = np.broadcast_to(np.linspace(-1, 1, 64), (1, 1, 64, 64))
    return net.op("Add", stem, net.floats(ramp))


def linear_over_cells(net, stem):
    small = net.op("MaxPool", stem, kernel_shape=[16, 16], strides=[16, 16])
    mixed = net.op("MatMul", net.flat(small, WIDTH), net.floats(np.ones((16, 1))))
    return net.op("Add", stem, net.reshape(mixed, [1, WIDTH, 1, 1]))


def windows(net, stem):
    return net.reshape(net.reshape(stem, [4, WIDTH, 32, 32]), [1, WIDTH, 64, 64])


def swapped_halves(net, stem):
    return net.op("Concat", net.slice(stem, 3, 32, 64), net.slice(stem, 3, 0, 32), axis=3)


def plus_its_transpose(net, stem):
    return net.op("Add", stem, net.op("Transpose", stem, perm=[0, 1, 3, 2]))


def over_its_width(net, stem):
    width = net.slice(net.op("Shape", stem), 0, 3, 4)
    return net.op("Div", stem, net.op("Cast", width, to=onnx.TensorProto.FLOAT))


def over_the_size(net, stem):
    return net.reshape(net.op("Div", net.flat(stem, WIDTH), net.floats(128)), [1, WIDTH, 64, 64])


def row_of_the_best_cell(net, stem):
    best = net.op("ReduceMax", net.flat(stem, WIDTH), axes=[1], keepdims=0)
    net.nodes.append(
        onnx.helper.make_node("TopK", [best, net.constant([1], np.int64)], ["top", "cell"])
    )
    row = net.op("Div", "cell", net.constant(64, np.int64))
    return net.op("Add", stem, net.op("Cast", row, to=onnx.TensorProto.FLOAT))


def running_sum(net, stem):
    return net.op("CumSum", stem, net.constant(3, np.int64))


@pytest.mark.parametrize(
    ("tamper", "words"),
    [
        (learned_positions, "no known rule"),
        (relative_positions, "no known rule"),
        (linear_over_cells, "MatMul"),
        (windows, "Reshape"),
        (swapped_halves, "Slice"),
        (plus_its_transpose, "pairs"),
        (over_its_width, "extents"),
        (over_the_size, "image's size"),
        (row_of_the_best_cell, "number of a cell"),
        (running_sum, "CumSum"),
    ],
)
def test_what_is_tied_to_its_size_is_refused(cpu, still, tmp_path, tamper, words):
    model = yolo11(tmp_path / "tied.onnx", tamper)
    infer(onnx.load(model), noise(staged_models.SIZE))
    result = cpu.attempt(still, "--model", model, "--size", "192x96")
    assert_error(result, 1, "model.fixed_size", "128x128", "192x96", words)


def test_detr_is_refused(cpu, still, tmp_path):
    toy_models.random_detr(tmp_path / "detr.onnx")
    result = cpu.attempt(still, "--model", tmp_path / "detr.onnx", "--size", "192x96")
    assert_error(result, 1, "model.fixed_size", "fractions")


def test_the_size_must_be_a_multiple_of_every_stride(cpu, still, tmp_path):
    result = cpu.attempt(still, "--model", yolo11(tmp_path / "a.onnx"), "--size", "192x100")
    assert_error(result, 2, "misconfig.option", "192x128")

    def coarser(net, stem):
        small = net.op("MaxPool", stem, kernel_shape=[32, 32], strides=[32, 32])
        return net.op("Add", stem, net.op("Resize", small, "", net.constant([1, 1, 32, 32])))

    model = yolo11(tmp_path / "b.onnx", coarser)
    result = cpu.attempt(still, "--model", model, "--size", "192x96")
    assert_error(result, 2, "misconfig.option", "multiples of 64")


@needs_data
@pytest.mark.parametrize(
    "name", ["yolox_nano", "yolov8n_int8", "yolo11n_int8", "yolo26n_int8", "yolov8n-seg_int8"]
)
def test_stock_files(cpu, tmp_path, name):
    data = Path(os.environ["ZEROHOP_TEST_DATA"])
    model = data / f"models/{name}.onnx"
    original = onnx.load(model)
    side = original.graph.input[0].type.tensor_type.shape.dim[2].dim_value
    wide = pack(model, (side, side * 3 // 4 // 32 * 32 + 32), folder=tmp_path)
    back = network_in(pack(wide, (side, side), "back.tar.gz"))
    pixels = noise((side, side))
    np.testing.assert_array_equal(infer(back, pixels), infer(original, pixels))

    # A 4:3 photograph has the same scale in both, and only less padding in one.
    photographs = [data / "coco/images", "--max-frames", "16", "--model"]
    sure = found = 0
    pairs = zip(cpu.frames(*photographs, model), cpu.frames(*photographs, wide), strict=True)
    for before, after in pairs:
        for item in before["objects"]:
            if item["score"] > 0.5 and before["width"] * 3 >= before["height"] * 4:
                sure += 1
                found += any(
                    other["class"] == item["class"]
                    and np.abs(np.subtract(other["box"], item["box"])).max() < 32
                    for other in after["objects"]
                )
    assert found >= 0.8 * sure > 5
