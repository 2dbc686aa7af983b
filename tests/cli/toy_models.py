"""Small detectors with each family's inputs and outputs."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

SIZE = 160
STRIDES = (8, 16, 32)


class Builder:
    def __init__(self):
        self.nodes, self.weights = [], []

    def constant(self, values, dtype=np.float32):
        name = f"constant{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def op(self, kind, *inputs, name=None, **attributes):
        name = name or f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def reshape(self, value, shape):
        return self.op("Reshape", value, self.constant(shape, np.int64))

    def head(self, source, filters_for, squash=False):
        """One convolution for each grid, flattened and joined to [1, channels, cells]."""
        grids = []
        for stride in STRIDES:
            kernels, bias = filters_for(stride)
            pads = [(kernels.shape[-1] - stride) // 2] * 4
            weights = self.constant(kernels), self.constant(bias)
            grid = self.op("Conv", source, *weights, strides=[stride] * 2, pads=pads)
            grid = self.op("Sigmoid", grid) if squash else grid
            grids.append(self.reshape(grid, [1, len(bias), -1]))
        return self.op("Concat", *grids, axis=2)

    def save(self, path, source, outputs, size=(SIZE, SIZE), channels=3, **metadata):
        """An output is a shape of floats, or a pair of a type and a shape."""

        def port(name, shape):
            dtype, shape = shape if isinstance(shape[0], type) else (np.float32, shape)
            kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
            return helper.make_tensor_value_info(name, kind, shape)

        inputs = [port(source, [1, channels, *size])]
        results = [port(name, shape) for name, shape in outputs.items()]
        graph = helper.make_graph(self.nodes, "toy", inputs, results, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, metadata)
        onnx.save(model, path)


def cells(size=SIZE):
    """Column, row and stride of each cell, in the heads' order."""
    grids = [(stride, range(size // stride)) for stride in STRIDES]
    return np.array([(x, y, s) for s, steps in grids for y in steps for x in steps], np.float32)


def cell_boxes(side):
    centres = (cells()[:, :2] + 0.5) * cells()[:, 2:]
    return np.hstack([centres, np.full_like(centres, side)]).T[None]


def random_filters(channels, seed, gain, bias=0.0):
    """Each kernel sums to zero, so that it answers to detail and not to brightness."""
    random = np.random.default_rng(seed)

    def filters_for(stride):
        kernels = random.normal(0, gain / stride, (channels, 3, stride, stride))
        return kernels - kernels.mean((1, 2, 3), keepdims=True), np.full(channels, bias)

    return filters_for


def square_finder(path, names="{0: 'red', 1: 'green'}", task="detect"):
    """YOLOv8's layout. It gives a box of 16 network pixels where red or green fills one."""

    def filters_for(stride):
        side = 16 if stride == 8 else stride
        colours = np.array([[1, -1, 0], [-1, 1, 0]]) * (16 / side**2 if stride == 8 else 0)
        return np.ones((2, 3, side, side)) * colours[:, :, None, None], np.full(2, -6.0)

    net = Builder()
    scores = net.head("images", filters_for, squash=True)
    net.op("Concat", net.constant(cell_boxes(16)), scores, axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 6, len(cells())]}, names=names, task=task)


def random_yolov8(path):
    net = Builder()
    shifts = net.head("images", random_filters(4, 1, 10))
    boxes = net.op("Add", shifts, net.constant(cell_boxes(50)))
    scores = net.head("images", random_filters(3, 2, 4, -2), squash=True)
    net.op("Concat", boxes, scores, axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 7, len(cells())]})


def coarse_yolov8(path):
    """Whole pixels, and scores in 32nds: text holds them exactly, and many are tied."""
    net = Builder()
    shifts = net.op("Round", net.head("images", random_filters(4, 1, 10)))
    boxes = net.op("Add", shifts, net.constant(cell_boxes(50)))
    scores = net.head("images", random_filters(3, 2, 4, -2), squash=True)
    steps = net.op("Round", net.op("Mul", scores, net.constant(32)))
    net.op("Concat", boxes, net.op("Div", steps, net.constant(32)), axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 7, len(cells())]})


def ill_conditioned(path):
    """Its scores hang on the last bits of a sum, so no two back ends agree on them."""
    net = Builder()
    waves = net.op("Sin", net.head("images", random_filters(1, 7, 1e8)))
    scores = net.op("Abs", waves)
    net.op("Concat", net.constant(cell_boxes(6)), scores, axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 5, len(cells())]})


def random_yolox(path):
    net = Builder()
    boxes = net.head("images", random_filters(4, 3, 0.5 / 255, 1.2))
    scores = net.head("images", random_filters(4, 4, 4 / 255, -0.5), squash=True)
    net.op("Transpose", net.op("Concat", boxes, scores, axis=1), perm=[0, 2, 1], name="output")
    net.save(path, "images", {"output": [1, len(cells()), 8]})


def random_yolov5(path, names="['a', 'b', 'c']", dynamic=False):
    net = Builder()
    anchors = []
    for anchor in range(3):
        shifts = net.head("images", random_filters(2, 10 + anchor, 10))
        centres = net.op("Add", shifts, net.constant(cell_boxes(0)[:, :2]))
        roots = net.head("images", random_filters(2, 20 + anchor, 1, 5 + anchor))
        scores = net.head("images", random_filters(4, 30 + anchor, 4, -0.5), squash=True)
        anchors.append(
            net.op("Concat", centres, net.op("Pow", roots, net.constant(2)), scores, axis=1)
        )
    net.op("Transpose", net.op("Concat", *anchors, axis=2), perm=[0, 2, 1], name="output0")
    shape = ["batch", "rows", "columns"] if dynamic else [1, 3 * len(cells()), 8]
    net.save(path, "images", {"output0": shape}, names=names, stride="32")


def ranked_rows(net, boxes, scores, count=60):
    """From [1, 4, cells] and [1, classes, cells] to the best rows of box, score and class."""
    best = net.op("Transpose", net.op("ReduceMax", scores, axes=[1]), perm=[0, 2, 1])
    classes = net.op("Cast", net.op("ArgMax", scores, axis=1), to=TensorProto.FLOAT)
    inputs = [net.reshape(best, [-1]), net.constant([count], np.int64)]
    net.nodes.append(helper.make_node("TopK", inputs, ["top_scores", "top"]))
    columns = [net.op("Transpose", part, perm=[0, 2, 1]) for part in (boxes, classes)]
    parts = [net.op("Gather", part, "top", axis=1) for part in (columns[0], best, columns[1])]
    net.op("Concat", *parts, axis=2, name="output0")
    return {"output0": [1, count, 6]}


def random_end_to_end(path):
    net = Builder()
    centres = cell_boxes(0)[:, :2]
    corners = net.constant(np.concatenate([centres - 25, centres + 25], axis=1))
    boxes = net.op("Add", net.head("images", random_filters(4, 1, 10)), corners)
    scores = net.head("images", random_filters(3, 2, 4, -2), squash=True)
    outputs = ranked_rows(net, boxes, scores)
    net.save(path, "images", outputs, names="{0: 'a', 1: 'b', 2: 'c'}", task="detect")


def random_rtdetr(path, labelled=True):
    """Two classes, so that both of its forms have six columns."""
    net = Builder()
    steps = (np.arange(SIZE) + 0.5) * 2 / SIZE - 1
    pixels = net.op(
        "GridSample", "images", net.constant(np.dstack(np.meshgrid(steps, steps))[None])
    )
    boxes = net.head(pixels, random_filters(4, 6, 0.6, -0.5), squash=True)
    scores = net.head(pixels, random_filters(2, 2, 4, -2), squash=True)
    if labelled:
        outputs = ranked_rows(net, boxes, scores)
    else:
        parts = [net.op("Transpose", part, perm=[0, 2, 1]) for part in (boxes, scores)]
        net.op("Concat", *parts, axis=2, name="output0")
        outputs = {"output0": [1, len(cells()), 6]}
    net.save(path, "images", outputs, names="{0: 'a', 1: 'b'}", task="detect")


def random_detr(path):
    net = Builder()
    logits = net.head("pixel_values", random_filters(92, 5, 2))
    boxes = net.head("pixel_values", random_filters(4, 6, 0.2, -0.5), squash=True)
    net.op("Transpose", logits, perm=[0, 2, 1], name="logits")
    net.op("Transpose", boxes, perm=[0, 2, 1], name="pred_boxes")
    outputs = {"pred_boxes": [1, len(cells()), 4], "logits": [1, len(cells()), 92]}
    net.save(path, "pixel_values", outputs)


def with_output(path, shape, size=(SIZE, SIZE)):
    """A network that only has the given shapes."""
    net = Builder()
    net.op("Identity", net.constant(np.zeros(shape)), name="output")
    net.save(path, "images", {"output": shape}, size)


def sum_and_product(path, names, shape):
    """No detector: it gives the sum of its first two inputs, and the product of them all."""
    net = Builder()
    net.op("Add", *names[:2], name="sum")
    product = names[0]
    for name in names[1:]:
        product = net.op("Mul", product, name, name="product" if name == names[-1] else None)

    def ports(names):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

    graph = helper.make_graph(net.nodes, "toy", ports(names), ports(["sum", "product"]))
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def slow_detector(path, width=192):
    """YOLOv8's layout, after enough arithmetic to take some hundredths of a second."""
    net, random = Builder(), np.random.default_rng(0)
    value = "images"
    for before, after in [(3, width), (width, width), (width, 3)]:
        kernels = net.constant(random.normal(0, 0.01, (after, before, 3, 3)))
        value = net.op("Relu", net.op("Conv", value, kernels, pads=[1] * 4))
    scores = net.head(value, random_filters(2, 0, 1, -9), squash=True)
    net.op("Concat", net.constant(cell_boxes(16)), scores, axis=1, name="output0")
    net.save(path, "images", {"output0": [1, 6, len(cells())]})


def lookup(path, operator="Gather"):
    """Gives 0, 10 or 20 for the rows 0, 1 and 2, and fails on any other."""
    net = Builder()
    net.op(operator, net.constant([0, 10, 20]), "row", name="value")
    row = helper.make_tensor_value_info("row", TensorProto.INT64, [1])
    value = helper.make_tensor_value_info("value", TensorProto.FLOAT, [1])
    graph = helper.make_graph(net.nodes, "lookup", [row], [value], net.weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
