"""Holds the image and tensor nodes to OpenCV, ONNX Runtime and NumPy, through pipeline files."""

import cv2
import numpy as np
import onnxruntime
import pytest
from onnx import helper, numpy_helper

from pipelines import node

TYPES = ["bool", "uint8", "int8", "int32", "int64", "float16", "float32", "float64"]
WIDTH, HEIGHT = 192, 128
NOISE = np.random.default_rng(1).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)


def assert_within(levels, found, expected, case=None):
    assert found.shape == expected.shape, case
    assert np.abs(found.astype(float) - expected).max() <= levels, case


def assert_same(found, expected, case):
    np.testing.assert_array_equal(found, expected, str(case), strict=True)


def onnx_result(operator, *inputs, **attributes):
    names = [f"input{index}" for index in range(len(inputs))]
    kind = helper.np_dtype_to_tensor_dtype(inputs[0].dtype)
    graph = helper.make_graph(
        [helper.make_node(operator, names, ["y"], **attributes)],
        operator,
        [helper.make_tensor_value_info(names[0], kind, inputs[0].shape)],
        [helper.make_empty_tensor_value_info("y")],
        list(map(numpy_helper.from_array, inputs[1:], names[1:])),
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return session.run(None, {names[0]: inputs[0]})[0]


def test_resize_matches_opencv(pipelines):
    # At these sizes no new pixel's centre lies on an edge, where "nearest" could go either way.
    sizes = [(64, 128), (192, 384), (576, 384)]
    cases = [("nearest", cv2.INTER_NEAREST_EXACT, size, 0) for size in sizes]
    # OpenCV's weights have 11 bits, which can move a result by a level.
    for size in [(96, 64), (61, 37), (1, 1), (WIDTH, HEIGHT), (301, 203)]:
        cases += [("bilinear", cv2.INTER_LINEAR, size, 1), ("area", cv2.INTER_AREA, size, 1)]
    branches = [[node("resize", size=size, interpolation=name)] for name, _, size, _ in cases]

    for case, result in zip(cases, pipelines.on_picture(NOISE, branches), strict=True):
        _, flag, size, levels = case
        expected = cv2.resize(NOISE, size, interpolation=flag)
        assert_within(levels, result.image(*expected.shape), expected, case)


def test_letterbox_and_crop_match_opencv(pipelines):
    letterboxed, cropped = pipelines.on_picture(
        NOISE,
        [
            [node("resize", size=(96, 71), fit="letterbox", padding=114)],
            [node("resize", size=(40, 64), fit="crop")],
        ],
    )
    half = cv2.resize(NOISE, (96, 64))
    padded = cv2.copyMakeBorder(half, 3, 4, 0, 0, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    assert_within(1, letterboxed.image(71, 96, 3), padded)
    assert letterboxed.region() == [0, -6, 192, 136]
    assert_within(1, cropped.image(64, 40, 3), half[:, 28:68])
    assert cropped.region() == [56, 0, 136, 128]


def test_color_convert_matches_opencv(pipelines):
    # OpenCV takes a block's colour from its first pixel, so each block here has one colour.
    picture = NOISE[::2, ::2].repeat(2, 0).repeat(2, 1)
    formats = ["bgr", "gray", "i420", "nv12"]
    branches = [[node("color_convert", format=name)] for name in formats]
    branches += [[*branches[3], node("color_convert", format="rgb")]]
    branches += [[node("color_convert", format="i420", full_range=True)]]
    bgr, gray, i420, nv12, back, jpeg = pipelines.on_picture(picture, branches)

    assert_within(0, bgr.image(HEIGHT, WIDTH, 3), cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
    assert_within(1, gray.image(HEIGHT, WIDTH), cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))
    assert_within(1, i420.image(-1, WIDTH), cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420))
    from_nv12 = cv2.cvtColor(nv12.image(-1, WIDTH), cv2.COLOR_YUV2RGB_NV12)
    assert_within(0, from_nv12, cv2.cvtColor(i420.image(-1, WIDTH), cv2.COLOR_YUV2RGB_I420))
    assert_within(1, back.image(HEIGHT, WIDTH, 3), from_nv12)
    luma, red, blue = cv2.split(cv2.cvtColor(picture, cv2.COLOR_RGB2YCrCb))
    planes = np.concatenate([luma, blue[::2, ::2], red[::2, ::2]], axis=None)
    assert_within(1, jpeg.image(-1), planes)


def test_color_convert_uses_each_standards_matrix(pipelines):
    weights = {"bt709": (0.2126, 0.7152, 0.0722), "bt2020": (0.2627, 0.6780, 0.0593)}
    branches = [[node("color_convert", format="i420", matrix=name)] for name in weights]
    for name, result in zip(weights, pipelines.on_picture(NOISE, branches), strict=True):
        rgb = NOISE / 255
        luma = rgb @ weights[name]
        planes = [16 + 219 * luma]
        for channel in (2, 0):
            chroma = 128 + 112 * (rgb[..., channel] - luma) / (1 - weights[name][channel])
            planes.append(chroma.reshape(HEIGHT // 2, 2, WIDTH // 2, 2).mean((1, 3)))
        assert_within(0.501, result.image(-1), np.concatenate(planes, axis=None), name)


def test_normalize_matches_numpy(pipelines):
    mean, std = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    branches = [
        [node("normalize", mean=mean, std=std)],
        [node("normalize", mean=mean, std=std, channels="bgr", layout="nhwc", to="float16")],
        [node("normalize", scale=1, mean=[128] * 3, layout="nhwc", to="int8")],
        [node("normalize", scale=1, channels="gray", to="uint8")],
    ]
    tensors = [result.tensor() for result in pipelines.on_picture(NOISE, branches)]
    planar, half, signed, gray = tensors

    assert [tensor.dtype.name for tensor in tensors] == ["float32", "float16", "int8", "uint8"]
    assert_within(1e-5, planar, ((NOISE / 255 - mean) / std).transpose(2, 0, 1)[None])
    assert_within(2e-3, half, ((NOISE[..., ::-1] / 255 - mean) / std)[None])
    assert_within(0, signed, NOISE[None] - 128.0)
    assert_within(1, gray, cv2.cvtColor(NOISE, cv2.COLOR_RGB2GRAY)[None, None])


@pytest.mark.parametrize("kind", TYPES)
def test_cast_matches_numpy(pipelines, kind):
    random = np.random.default_rng(2)
    if kind.startswith("float"):
        # Every type holds these. NumPy leaves the others undefined.
        tensor = (random.random((1, 5000)) * 127.9 - 0.9).astype(kind)
    else:
        bits = random.integers(-(2**63), 2**63 - 1, (1, 5000))
        tensor = (bits >> random.integers(0, 64, bits.shape)).astype(kind)
    results = pipelines.on_tensor(tensor, [[node("cast", to=to)] for to in TYPES])
    for to, result in zip(TYPES, results, strict=True):
        with np.errstate(over="ignore"):
            assert_same(result, tensor.astype(to), to)


def quantization_cases(zero_point):
    """Each is the nodes' options, and the same as ONNX's inputs."""
    for scale, axis in [(0.5, 1), (0.0123, 1), ([0.5, 0.25, 3], 1), ([2, 0.125], -1)]:
        scales = np.array(scale, np.float32)
        points = np.array(
            zero_point + np.arange(scales.size).reshape(scales.shape), zero_point.dtype
        )
        options = {"scale": scales.ravel().tolist(), "zero_point": points.ravel().tolist()}
        yield {**options, "axis": axis}, (scales, points)


@pytest.mark.parametrize("zero_point", [np.uint8(101), np.int8(-3)], ids=["uint8", "int8"])
def test_quantize_and_dequantize_match_onnx_runtime(pipelines, zero_point):
    # Quarters give many halves to round, and these reach beyond both ends of the range.
    tensor = np.random.default_rng(3).permutation(np.arange(-600, 600, dtype=np.float32) / 4)
    tensor = tensor.reshape(1, 3, 200, 2)
    cases = list(quantization_cases(zero_point))
    branches = []
    for options, _ in cases:
        quantize = node("quantize", **options, to=zero_point.dtype.name)
        branches += [[quantize], [quantize, node("dequantize", **options)]]
    results = iter(pipelines.on_tensor(tensor, branches))

    for options, inputs in cases:
        steps = onnx_result("QuantizeLinear", tensor, *inputs, axis=options["axis"])
        assert_same(next(results), steps, options)
        values = onnx_result("DequantizeLinear", steps, *inputs, axis=options["axis"])
        assert_same(next(results), values, options)


@pytest.mark.parametrize("kind", ["int8", "float16", "float32"])
def test_arg_max_matches_numpy(pipelines, kind):
    # So few values give many ties.
    tensor = np.random.default_rng(4).integers(-3, 4, (1, 21, 17, 300)).astype(kind)
    if kind.startswith("float"):
        tensor.flat[::701] = np.nan
    cases = [(0, True), (1, False), (2, True), (-1, False)]
    branches = [[node("arg_max", axis=axis, keep_axis=keep)] for axis, keep in cases]
    for (axis, keep), result in zip(cases, pipelines.on_tensor(tensor, branches), strict=True):
        assert_same(result, tensor.argmax(axis, keepdims=keep), axis)
