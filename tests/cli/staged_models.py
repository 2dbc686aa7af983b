"""Small detectors that are built like the real ones, and can be exported at any size.

The weights depend on the seed alone. At the usual size the maps have 16 rows and 16 columns, as
there are 16 classes, channels and bins, so a rewrite that goes by the numbers goes wrong.
"""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

from toy_models import STRIDES, Builder

SIZE = (128, 128)
WIDTH = CLASSES = BINS = 16


class Exporter(Builder):
    """`measured` takes extents from Shape nodes, as an export that was not simplified does."""

    def __init__(self, size=SIZE, opset=17, measured=False, half=False, batch=1):
        super().__init__()
        self.size, self.opset, self.measured, self.batch = size, opset, measured, batch
        self.real = np.float16 if half else np.float32
        self.random = np.random.default_rng(7)

    def floats(self, values):
        return self.constant(values, self.real)

    def integers(self, *values):
        return self.constant(values, np.int64)

    def grid(self, stride):
        return self.size[1] // stride, self.size[0] // stride

    def cells(self):
        """Column, row and stride, as [3, cells]."""
        places = [(x, y, s) for s in STRIDES for y, x in np.ndindex(self.grid(s))]
        return np.array(places, np.float32).T

    def conv(self, source, channels, filters=WIDTH, window=1, stride=1, **options):
        group, gain = options.get("group", 1), options.get("gain", 1.7)
        shape = (filters, channels // group, window, window)
        kernels = self.random.normal(0, gain / np.sqrt(np.prod(shape[1:])), shape)
        bias = self.random.normal(options.get("bias", 0), 0.1, filters)
        settings = {"strides": [stride] * 2, "pads": [window // 2] * 4, "group": group}
        return self.op("Conv", source, self.floats(kernels), self.floats(bias), **settings)

    def layer(self, *arguments, **options):
        value = self.conv(*arguments, **options)
        return self.op("Mul", value, self.op("Sigmoid", value))

    def split(self, source, axis, *sizes):
        names = [f"part{len(self.nodes)}_{index}" for index in range(len(sizes))]
        inputs = [source, self.integers(*sizes)] if self.opset >= 13 else [source]
        listed = {} if self.opset >= 13 else {"split": sizes}
        self.nodes.append(helper.make_node("Split", inputs, names, axis=axis, **listed))
        return names

    def slice(self, source, axis, start, end, step=1):
        return self.op("Slice", source, *map(self.integers, (start, end, axis, step)))

    def shape_like(self, source, stride, *first):
        """`first`, and then the rows and columns of `source`."""
        if not self.measured:
            return self.integers(self.batch, *first, *self.grid(stride))
        sides = self.slice(self.op("Shape", source), 0, 2, 4)
        return self.op("Concat", self.integers(self.batch, *first), sides, axis=0)

    def flat(self, source, channels):
        return self.reshape(source, [self.batch, channels, -1])

    def block(self, source):
        kept, passed = self.split(self.layer(source, WIDTH, 2 * WIDTH), 1, WIDTH, WIDTH)
        residual = self.op("Add", passed, self.layer(passed, WIDTH, window=3, gain=1))
        return self.layer(self.op("Concat", kept, passed, residual, axis=1), 3 * WIDTH)

    def attention(self, source, stride):
        rows, columns = self.grid(stride)
        heads = self.reshape(self.conv(source, WIDTH, 32), [self.batch, 2, 16, rows * columns])
        query, key, value = self.split(heads, 2, 4, 4, 8)
        fit = self.op("MatMul", self.op("Transpose", query, perm=[0, 1, 3, 2]), key)
        weights = self.op("Softmax", self.op("Mul", fit, self.floats(0.5)), axis=-1)
        mixed = self.op("MatMul", value, self.op("Transpose", weights, perm=[0, 1, 3, 2]))
        image = self.op("Reshape", mixed, self.shape_like(source, stride, WIDTH))
        return self.op("Add", source, image)

    def pyramid(self, stem):
        """Maps of each stride, from one of stride 2."""
        finest = self.block(self.layer(self.layer(stem, WIDTH, WIDTH, 3, 2), WIDTH, WIDTH, 3, 2))
        middle = self.layer(self.layer(finest, WIDTH, WIDTH, 3, 2, group=WIDTH), WIDTH)
        coarse = self.layer(middle, WIDTH, WIDTH, 3, 2)
        pooled = self.op("MaxPool", coarse, kernel_shape=[5, 5], pads=[2] * 4)
        coarse = self.layer(self.op("Concat", coarse, pooled, axis=1), 2 * WIDTH)
        coarse = self.attention(coarse, 32)
        unused = self.constant([]) if self.opset < 13 else ""
        larger = self.op("Resize", coarse, unused, self.constant([1, 1, 2, 2]))
        middle = self.layer(self.op("Concat", larger, middle, axis=1), 2 * WIDTH)
        larger = self.op("Resize", middle, unused, unused, self.shape_like(finest, 8, WIDTH))
        return self.layer(self.op("Concat", larger, finest, axis=1), 2 * WIDTH), middle, coarse

    def joined(self, maps, filters, **options):
        parts = [self.flat(self.conv(one, WIDTH, filters, **options), filters) for one in maps]
        return self.op("Concat", *parts, axis=2)

    def export(self, path, shape, **metadata):
        kind = helper.np_dtype_to_tensor_dtype(np.dtype(self.real))
        image = helper.make_tensor_value_info("images", kind, [self.batch, 3, *self.size[::-1]])
        output = helper.make_tensor_value_info("output", kind, [self.batch, *shape])
        graph = helper.make_graph(self.nodes, "staged", [image], [output], self.weights)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
        helper.set_model_props(model, metadata)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path


def gated_by_position(net, stem):
    """Squeeze and excitation, and a table of each cell's column on a map that is not flattened."""

    def with_axes(kind, source):
        if net.opset >= 13:
            return net.op(kind, source, net.integers(2))
        return net.op(kind, source, axes=[2])

    gate = net.op("Sigmoid", net.conv(net.op("GlobalAveragePool", stem), WIDTH))
    columns = net.op(
        "Div", net.op("Add", stem, net.floats(np.indices(net.grid(2))[1])), net.floats(50)
    )
    gated = net.op("Add", net.op("Mul", stem, gate), columns)
    return with_axes("Squeeze", with_axes("Unsqueeze", gated))


def yolo11(path, tamper=lambda net, stem: stem, bias=-3, **options):
    """`tamper` may put more nodes after the stem. `bias` is that of the scores."""
    net = Exporter(**options)
    maps = net.pyramid(tamper(net, net.layer("images", 3, WIDTH, 3, 2)))
    cells = net.cells()
    count = cells.shape[1]
    bins = net.reshape(net.joined(maps, 4 * BINS), [net.batch, 4, BINS, count])
    bins = net.op("Softmax", net.op("Transpose", bins, perm=[0, 3, 1, 2]), axis=3)
    steps = net.floats(np.arange(BINS).reshape(1, BINS, 1, 1) / 4)
    sides = net.op("Conv", net.op("Transpose", bins, perm=[0, 3, 2, 1]), steps)
    sides = net.reshape(sides, [net.batch, 4, count])
    centres = net.floats(cells[None, :2] + 0.5)
    first = net.op("Sub", centres, net.slice(sides, 1, 0, 2))
    second = net.op("Add", centres, net.slice(sides, 1, 2, 4))
    middle = net.op("Div", net.op("Add", first, second), net.floats(2))
    boxes = net.op("Concat", middle, net.op("Sub", second, first), axis=1)
    boxes = net.op("Mul", boxes, net.floats(cells[2:]))
    scores = net.op("Sigmoid", net.joined(maps, CLASSES, gain=6, bias=bias))
    net.op("Concat", boxes, scores, axis=1, name="output")
    names = str({index: f"kind {index}" for index in range(CLASSES)})
    imgsz = str([*net.size[::-1]])
    return net.export(path, [4 + CLASSES, count], names=names, task="detect", imgsz=imgsz)


def yolox(path, **options):
    """With a Focus stem, and with its boxes decoded, the coarsest grid's apart from the others."""
    net = Exporter(**options)
    rows = [net.slice("images", 2, start, net.size[1], 2) for start in (0, 1)]
    parts = [net.slice(row, 3, start, 2**63 - 1, 2) for start in (0, 1) for row in rows]
    maps = net.pyramid(net.layer(net.op("Concat", *parts, axis=1), 12, window=3, gain=1 / 255))
    cells = net.cells().T[None]
    count, last = cells.shape[1], int(np.prod(net.grid(32)))
    table = net.op("Transpose", net.joined(maps, 5 + CLASSES, gain=0.5), perm=[0, 2, 1])
    finer, _ = net.split(table, 1, count - last, last)
    table = net.op("Concat", finer, net.slice(table, 1, -last, count), axis=1)
    shifts, sizes, scores = net.split(table, 2, 2, 2, 1 + CLASSES)
    centres = net.op("Add", shifts, net.floats(cells[..., :2]))
    boxes = net.op("Concat", centres, net.op("Exp", sizes), axis=2)
    boxes = net.op("Mul", boxes, net.floats(cells[..., 2:]))
    net.op("Concat", boxes, net.op("Sigmoid", scores), axis=2, name="output")
    return net.export(path, [count, 5 + CLASSES])


def infer(model, pixels):
    """What ONNX Runtime makes of a batch, once the file has passed ONNX's checks."""
    onnx.checker.check_model(model, full_check=True)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    port = model.graph.input[0]
    kind = helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
    return session.run(None, {port.name: pixels.astype(kind)})[0].astype(np.float32)


def stored(model):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
