import json

import cv2
import numpy as np
import pytest

import program
import scenes
from pipelines import Pipelines
from program import Program


@pytest.fixture
def cpu(cache):
    return Program("cpu", cache)


@pytest.fixture
def zerohop(device, cache):
    """The program on each device in turn."""
    return Program(device, cache)


@pytest.fixture
def pipelines(zerohop, tmp_path):
    return Pipelines(zerohop.device, tmp_path)


@pytest.fixture(scope="session")
def square_finder(squares_model):
    """Options that find the red and the green square of the scenes."""
    return ["--model", squares_model, "--iou", "0.05"]


@pytest.fixture(scope="session")
def textures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("textures")
    random = np.random.default_rng(0)
    for width, height in [(160, 160), (321, 241), (97, 150), (640, 427), (100, 75)]:
        noise = random.integers(0, 256, (height // 3, width // 3, 3), np.uint8)
        picture = cv2.resize(noise, (width, height), interpolation=cv2.INTER_NEAREST)
        scenes.write_image(folder / f"{width}.png", picture)
    return folder


@pytest.fixture(scope="session")
def openvino() -> list[str]:
    found = json.loads(program.call("doctor", "--json").stdout)["backends"]["openvino-cpu"]
    if not found["available"]:
        pytest.skip(found["detail"])
    return ["--backend", "openvino"]
