"""Small networks with the inputs and outputs of each task beyond plain boxes."""

import numpy as np
from onnx import helper

from toy_models import SIZE, Builder, cell_boxes, cells, random_filters

NAMES = "{0: 'a', 1: 'b', 2: 'c'}"
COEFFICIENTS, JOINTS = 6, 17


def convolve(net, source, filters, side, seed, gain=1.0, channels=3, name=None, stride=None):
    random = np.random.default_rng(seed)
    kernels = random.normal(0, gain / side, (filters, channels, side, side))
    weights = net.constant(kernels), net.constant(random.normal(0, 0.1, filters))
    pads = [side // 2 if stride else 0] * 4
    return net.op("Conv", source, *weights, strides=[stride or side] * 2, pads=pads, name=name)


def yolo(path, masks=False, pose=0, rotated=False, **metadata):
    """YOLOv8's layout. `pose` is the number of values that each keypoint has."""
    net = Builder()
    sizes = cell_boxes(50) * np.array([1, 1, 1, 0.4 if rotated else 1])[:, None]
    parts = [
        net.op("Add", net.head("images", random_filters(4, 1, 4)), net.constant(sizes)),
        net.head("images", random_filters(3, 2, 4, -2), squash=True),
    ]
    columns, outputs = 7, {}
    task = "obb" if rotated else "segment" if masks else "pose"
    if rotated:
        parts.append(net.head("images", random_filters(1, 3, 1, 0.5)))
        columns += 1
    if masks:
        parts.append(net.head("images", random_filters(COEFFICIENTS, 4, 2)))
        columns += COEFFICIENTS
        # Smooth, as trained ones are, so that a mask is more than its edges.
        rows, across = np.mgrid[: SIZE // 4, : SIZE // 4]
        waves = [np.sin(rows * 0.07 * n + across * 0.4 / n) for n in range(1, COEFFICIENTS + 1)]
        detail = convolve(net, "images", COEFFICIENTS, 4, 5, 0.1)
        net.op("Add", detail, net.constant(np.array(waves)[None]), name="output1")
        outputs["output1"] = [1, COEFFICIENTS, SIZE // 4, SIZE // 4]
    if pose:
        centres = np.tile(cell_boxes(0.5)[:, :pose], (1, JOINTS, 1))
        spread = np.tile([12, 12, 0.2][:pose], JOINTS)[None, :, None]
        noise = net.op(
            "Mul", net.head("images", random_filters(JOINTS * pose, 6, 1)), net.constant(spread)
        )
        parts.append(net.op("Add", noise, net.constant(centres)))
        columns += JOINTS * pose
        metadata = {"kpt_shape": f"[{JOINTS}, {pose}]"} | metadata
    net.op("Concat", *parts, axis=1, name="output0")
    outputs = {"output0": [1, columns, len(cells())]} | outputs
    net.save(path, "images", outputs, **({"names": NAMES, "task": task} | metadata))


def transformers_rtdetr(path):
    net = Builder()
    steps = (np.arange(SIZE) + 0.5) * 2 / SIZE - 1
    grid = net.constant(np.dstack(np.meshgrid(steps, steps))[None])
    pixels = net.op("GridSample", "pixel_values", grid)
    net.op(
        "Transpose", net.head(pixels, random_filters(3, 5, 3, -2)), perm=[0, 2, 1], name="logits"
    )
    boxes = net.head(pixels, random_filters(4, 6, 0.2, -0.5), squash=True)
    net.op("Transpose", boxes, perm=[0, 2, 1], name="pred_boxes")
    net.save(
        path, "pixel_values", {"logits": [1, len(cells()), 3], "pred_boxes": [1, len(cells()), 4]}
    )


def whole_image(path, output="logits", size=64, **metadata):
    """Twelve numbers for an image, each of which hangs on where things lie in it."""
    net = Builder()
    features = net.op("Flatten", net.op("Relu", convolve(net, "x", 8, size // 4, 1, 0.5)))
    weights = net.constant(np.random.default_rng(2).normal(0, 0.3, (128, 12)))
    last = net.op("Gemm", features, weights, net.constant(np.zeros(12)))
    net.op("Softmax" if metadata else "Identity", last, name=output)
    net.save(path, "x", {output: [1, 12]}, (size, size), **metadata)


def colour_namer(path, output="logits"):
    """The mean red, green and blue of an image, magnified."""
    net = Builder()
    weights = net.constant(np.eye(3)[:, :, None, None] * 3)
    net.op("Flatten", net.op("GlobalAveragePool", net.op("Conv", "x", weights)), name=output)
    net.save(path, "x", {output: [1, 3]}, (16, 24))


def semantic(path, arg_max=False):
    """Five classes, at an eighth of the input's resolution."""
    net = Builder()
    logits = convolve(net, "x", 5, 8, 3, name="features" if arg_max else "logits")
    shape = [1, 5, SIZE // 8, SIZE // 8]
    if arg_max:
        net.op("ArgMax", logits, axis=1, keepdims=0, name="classes")
        net.save(path, "x", {"classes": (np.int64, [1, *shape[2:]])})
    else:
        net.save(path, "x", {"logits": shape})


def superpoint(path):
    """With its raw heads, and a grey input."""
    net = Builder()
    features = net.op("Relu", convolve(net, "grey", 32, 8, 1, 3, channels=1))
    convolve(net, features, 65, 1, 2, 0.4, channels=32, name="semi")
    convolve(net, features, 24, 1, 3, channels=32, name="desc")
    outputs = {"semi": [1, 65, 12, 20], "desc": [1, 24, 12, 20]}
    net.save(path, "grey", outputs, (96, SIZE), channels=1)


def ssd(path, classes=4):
    """The form of torchvision's export: it prepares the image, and searches each class itself."""
    net = Builder()
    centred = net.op("Sub", "images", net.constant(np.reshape([0.4, 0.5, 0.6], (3, 1, 1))))
    pixels = net.op("Div", centred, net.constant(np.reshape([0.5, 0.25, 0.5], (3, 1, 1))))

    def table(filters_for):
        grids = net.op("Transpose", net.head(pixels, filters_for), perm=[0, 2, 1])
        return net.op("Concat", grids, axis=1)

    offsets, logits = table(random_filters(4, 1, 1)), table(random_filters(classes, 2, 0.6))
    scores = net.op("Softmax", logits, axis=2)
    centres = cell_boxes(0)[0, :2].T
    anchors = net.op("Concat", net.constant(centres - 15), net.constant(centres + 15), axis=1)

    def column(source, index):
        return net.op("Gather", source, net.constant(index, np.int64), axis=-1)

    corners = []
    for axis in (0, 1):
        size = net.op("Sub", column(anchors, axis + 2), column(anchors, axis))
        shift = net.op("Mul", net.op("Div", column(offsets, axis), net.constant(10)), size)
        centre = net.op("Add", shift, net.constant(centres[:, axis]))
        growth = net.op("Exp", net.op("Div", column(offsets, axis + 2), net.constant(5)))
        half = net.op("Mul", net.op("Mul", growth, size), net.constant(0.5))
        corners += [net.op("Sub", centre, half), net.op("Add", centre, half)]
    net.op("Concat", *(corners[index] for index in (0, 2, 1, 3)), axis=0, name="boxes")
    searches = []
    for number in range(1, classes):
        searches.append(f"best{number}")
        inputs = [column(scores, number), net.constant([1], np.int64)]
        net.nodes.append(helper.make_node("TopK", inputs, [searches[-1], f"where{number}"]))
    net.op(
        "Concat",
        scores,
        net.op("Expand", net.op("Sum", *searches), net.constant([1, len(centres), 1], np.int64)),
        axis=2,
        name="scores",
    )
    net.op("NonZero", scores, name="labels")
    shapes = {"boxes": [4, len(centres)], "scores": [1, len(centres), classes + 1]}
    net.save(path, "images", shapes | {"labels": (np.int64, [3, "found"])})
