"""Write the fuzzers' first inputs into FOLDER/NAME/. They are small, so that mutations tell."""

import argparse
import gzip
import io
import json
import tarfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

STORED = Path(__file__).resolve().parents[1] / "tests/cli"
MANIFEST = (STORED / "manifest_v1.json").read_text()
IMAGE = (1, 2, 4, 4)

type Shape = Sequence[int | str]


class Network:
    """Builds a graph whose input is `x`. Lists among a node's inputs become constants."""

    def __init__(self, shape: Shape = IMAGE, opset: int = 17) -> None:
        self.shape, self.opset = shape, opset
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []

    def constant(self, values: Any) -> str:
        array = np.asarray(values)
        name = chr(ord("A") + len(self.weights))
        if array.dtype == np.int64:
            tensor = helper.make_tensor(name, TensorProto.INT64, array.shape, array.flatten())
        else:
            tensor = numpy_helper.from_array(array.astype(np.float32), name)
        self.weights.append(tensor)
        return name

    def op(self, kind: str, *inputs: Any, outputs: Sequence[str] = (), **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self.constant(item) for item in inputs]
        outputs = outputs or [chr(ord("a") + len(self.nodes))]
        self.nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs[0]

    def conv(self, source: str, channels: int, filters: int, side: int = 1, **rest: Any) -> str:
        return self.op("Conv", source, np.ones((filters, channels, side, side)), **rest)

    def save(self, outputs: dict[str, Shape] | None = None, **metadata: str) -> bytes:
        def port(name: str, shape: Shape) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)

        results = outputs or {self.nodes[-1].output[0]: []}
        ports = [port(name, shape) for name, shape in results.items()]
        graph = helper.make_graph(self.nodes, "", [port("x", self.shape)], ports, self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)])
        helper.set_model_props(model, metadata)
        return bytes(model.SerializeToString())


def single_operators() -> Iterator[bytes]:
    calls: list[tuple[str, list[Any], dict[str, Any]]] = [
        *[(kind, [], {}) for kind in ["Exp", "Floor", "Identity", "Relu", "Sigmoid", "Sqrt"]],
        *[(kind, [[2.0]], {}) for kind in ["Add", "Div", "Equal", "Mul", "Pow", "Sub"]],
        ("Cast", [], {"to": TensorProto.FLOAT16}),
        ("Concat", ["x"], {"axis": 1}),
        ("Conv", [np.ones((2, 1, 2, 2)), [0.0, 1.0]], {"group": 2, "auto_pad": "SAME_UPPER"}),
        (
            "Conv",
            [np.ones((1, 2, 2, 2))],
            {"pads": [1] * 4, "strides": [2, 1], "dilations": [1, 2]},
        ),
        ("Expand", [[1, 1, 2, 4, 4]], {}),
        ("Flatten", [], {"axis": 1}),
        ("Gather", [[1, 0]], {"axis": 2}),
        ("MatMul", [np.ones((4, 2))], {}),
        ("MaxPool", [], {"kernel_shape": [3, 3], "pads": [1] * 4, "ceil_mode": 0}),
        ("Reshape", [[1, 0, -1]], {"allowzero": 0}),
        ("Resize", ["", [1.0, 1.0, 2.0, 2.0]], {"mode": "nearest"}),
        ("Resize", ["", "", [1, 2, 8, 8]], {}),
        ("Slice", [[1], [4], [2], [2]], {}),
        ("Softmax", [], {"axis": 1}),
        ("Split", [[1, 1]], {"axis": 1, "outputs": ["a", "b"]}),
        ("Transpose", [], {"perm": [0, 2, 3, 1]}),
        ("Unsqueeze", [[1]], {}),
    ]
    for kind, inputs, attributes in calls:
        net = Network(opset=11 if kind == "Softmax" else 17)
        net.op(kind, "x", *inputs, **attributes)
        yield net.save()


def fused_layers() -> Iterator[bytes]:
    """What the compiler's rewrites look for."""
    net = Network()
    first, second = net.conv("x", 2, 8), net.conv("x", 2, 8)
    silu = net.op("Mul", net.conv(first, 8, 2, outputs=["y"]), net.op("Sigmoid", "y"))
    net.op("Concat", net.op("Add", silu, "x"), net.conv(second, 8, 2), axis=1)
    yield net.save()

    net = Network()
    net.conv(net.op("Transpose", net.op("Softmax", "x", axis=3), perm=[0, 3, 2, 1]), 4, 1)
    yield net.save()

    net = Network()
    phases = [net.op("Slice", "x", [y, 0], [4, 4], [2, 3], [2, 2]) for y in (0, 1)]
    net.conv(net.op("Concat", *phases, axis=1), 4, 1)
    yield net.save()


def folded_constants() -> Iterator[bytes]:
    net = Network(["n", 2, "h", "w"])
    width = net.op("Squeeze", net.op("Shape", "x", start=3), [0])
    steps = net.op("Cast", net.op("Range", 0, width, net.op("Constant", value_int=1)), to=1)
    filled = net.op("ConstantOfShape", net.op("Shape", steps))
    net.op("Add", "x", net.op("Where", net.op("Equal", steps, filled), [1.0], steps))
    yield net.save()

    net = Network()
    filled = net.op("Exp", net.op("ConstantOfShape", [2, 4, 4]))
    net.op("Add", "x", net.op("Gather", net.op("Transpose", filled), net.op("Range", 0, 1, 1)))
    yield net.save()

    net = Network()
    empty = net.op("Transpose", np.ones((2, 0, 4, 4)), perm=[1, 0, 2, 3])
    net.op("Add", "x", net.op("Concat", empty, net.op("Expand", [1.0], list(IMAGE)), axis=0))
    yield net.save()


def external_weights() -> Iterator[bytes]:
    net = Network()
    net.conv("x", 2, 2)
    onnx.external_data_helper.set_external_data(net.weights[0], "weights.bin", 8, 16)
    net.weights[0].ClearField("raw_data")
    yield net.save()


def detector(outputs: dict[str, Shape], side: int | str = 32, **metadata: str) -> bytes:
    net = Network([1, 3, side, side])
    for name in outputs:
        net.op("Relu", "x", outputs=[name])
    return net.save(outputs, **metadata)


def onnx_seeds() -> Iterator[bytes]:
    for networks in (single_operators, fused_layers, folded_constants, external_weights):
        yield from networks()
    names = """{0: 'a', 1: "b's \\u00e9"}"""
    yield detector({"y": [1, 6, 21]}, names=names, task="detect", stride="32")
    yield detector({"y": [1, "c", "n"]}, "side", names=names, imgsz="[64, 32]")
    yield detector({"y": [1, 8, 21], "z": [1, 2, 8, 8]}, names=names, task="segment")
    yield detector({"y": [1, 12, 21]}, names=names, task="pose", kpt_shape="[2, 3]")
    yield detector({"y": [1, 7, 21]}, names=names, task="obb")
    yield detector({"out": [1, 3, 32, 32]})
    yield detector({"last_hidden_state": [1, 5, 8]})
    yield detector({"y": [1, 21, 85]})
    yield detector({"logits": [1, 5, 92], "pred_boxes": [1, 5, 4]})


def manifest_seeds() -> Iterator[bytes]:
    manifest = json.loads(MANIFEST)
    yield json.dumps(manifest).encode()
    manifest["input"] |= {"fit": "stretch", "filter": "antialiased", "mean": [0.5, -1, 1e-3]}
    manifest["head"]["boxes"]["rule"] = "grid_cells"
    manifest["head"]["scores"]["rule"] = "softmax"
    yield json.dumps(manifest | {"labels": ["é", None]}).encode()

    columns = {"output": "output0", "candidate_axis": 2, "first_column": 6}
    manifest["input"] |= {"fit": "even_crop", "filter": "bicubic", "shown": 0.875}
    manifest["head"] |= {
        "classes_per_box": 2,
        "angle": columns,
        "masks": columns | {"prototypes": "output1"},
        "pose": columns | {"keypoints": 17, "values": 3},
    }
    yield json.dumps(manifest).encode()
    for task, head in [("classify", {"rule": "logits"}), ("semantic", {})]:
        yield json.dumps(manifest | {"task": task, "head": {"output": "y"} | head}).encode()
    del manifest["labels"]
    points = {"logits": "y", "descriptors": "z", "threshold": 0.005, "radius": 4, "border": 4}
    for task, content in [("embed", {"output": "y"}), ("keypoints", points)]:
        yield json.dumps(manifest | {"task": task, "head": content}).encode()


def package_seeds() -> Iterator[bytes]:
    files = {
        "manifest.json": next(manifest_seeds()),
        "network.onnx": detector({"output0": [1, 6, 525]}, 160),
    }
    for style, folder in [
        (tarfile.USTAR_FORMAT, ""),
        (tarfile.GNU_FORMAT, "long" * 30 + "/"),
        (tarfile.PAX_FORMAT, "é/"),
    ]:
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w", format=style) as archive:
            for name, contents in files.items():
                header = tarfile.TarInfo(folder + name)
                header.size = len(contents)
                archive.addfile(header, io.BytesIO(contents))
            unpadded = packed.getvalue() + bytes(2 * tarfile.BLOCKSIZE)
        yield unpadded
        yield gzip.compress(unpadded, mtime=0)


def pipeline_seeds() -> Iterator[bytes]:
    def pipeline(*nodes: dict[str, Any]) -> bytes:
        return json.dumps({"version": 1, "nodes": nodes}).encode()

    stored = json.loads((STORED / "pipeline_v1.json").read_text())
    yield json.dumps(stored).encode()
    yield from (
        pipeline({"type": "input"}, node | {"inputs": ["input"]}) for node in stored["nodes"]
    )

    tensor = {"name": "x", "type": "float32", "shape": [1, -1, 2]}
    for rule in ["frame", "time", "round_robin", "latest"]:
        yield pipeline(
            {"name": "a", "type": "input", "options": {"tensors": [tensor]}},
            {"name": "b", "type": "input", "inputs": [], "options": {"max_size": [8, 8]}},
            {"type": "join", "inputs": ["a", "b"], "options": {"by": rule}},
            {"type": "output"},
        )
    for kind in ["resize", "color_convert", "normalize", "encode"]:
        yield pipeline({"type": "input"}, {"type": kind, "options": {}}, {"type": "output"})
    for kind in ["cast", "quantize", "dequantize", "arg_max"]:
        source = {"type": "input", "options": {"tensors": [tensor]}}
        yield pipeline(source, {"type": kind, "options": {}}, {"type": "output"})


SEEDS = {
    "manifest": manifest_seeds,
    "onnx": onnx_seeds,
    "package": package_seeds,
    "pipeline": pipeline_seeds,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, seeds in SEEDS.items():
        (folder / name).mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(seeds()):
            (folder / name / f"seed-{index}").write_bytes(seed)


if __name__ == "__main__":
    main()
