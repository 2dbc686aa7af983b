"""Runs pipeline files, and reads back the pixels and tensors that they give."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import program
import scenes

DRIVER = Path(program.PATH).parents[1] / "tests/dump_results"


def node(kind, **options):
    return {"type": kind, "options": options}


@dataclass
class Result:
    folder: Path

    def image(self, *shape):
        return np.fromfile(self.folder / "image", np.uint8).reshape(shape)

    def region(self):
        return json.loads((self.folder / "region").read_text())

    def tensor(self):
        (path,) = self.folder.glob("*: *")
        _, kind, shape = path.name.split(" ", 2)
        return np.fromfile(path, kind).reshape(json.loads(shape))


@dataclass
class Pipelines:
    """Each branch is a list of nodes. All share one run, since a GPU is slow to start."""

    device: str
    folder: Path

    def on_picture(self, picture, branches):
        scenes.write_image(self.folder / "in.png", picture)
        source = node("still_image", path=str(self.folder / "in.png"), frames=1)
        return self.run(source, branches, node("output", images="loan", tensors="loan"))

    def first_frame(self, source):
        """The very pixels that a network would get, in RGB."""
        reader = node("video_input", sources=[str(source)], max_frames=1)
        to_rgb = [node("color_convert", format="rgb")]
        (result,) = self.run(reader, [to_rgb], node("output", images="loan"))
        _, _, width, height = map(int, result.region())
        return result.image(height, width, 3)

    def on_tensor(self, tensor, branches):
        spec = {"name": "x", "type": tensor.dtype.name, "shape": tensor.shape}
        words = [tensor.dtype.name, *map(str, tensor.shape)]
        output = node("output", tensors="loan")
        results = self.run(node("input", tensors=[spec]), branches, output, words, tensor.tobytes())
        return [result.tensor() for result in results]

    def run(self, source, branches, output, words=(), data=b""):
        nodes = [{**source, "name": "source"}]
        names = [f"result{index}" for index in range(len(branches))]
        for name, (first, *rest) in zip(names, branches, strict=True):
            nodes += [{**first, "inputs": ["source"]}, *rest, {**output, "name": name}]
        path = self.folder / "pipeline.json"
        run = {"device": self.device, "batch": 1}
        path.write_text(json.dumps({"version": 1, "run": run, "nodes": nodes}))
        subprocess.run([DRIVER, path, self.folder, *words], input=data, check=True, timeout=200)
        return [Result(self.folder / name) for name in names]
