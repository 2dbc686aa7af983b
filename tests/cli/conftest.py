import os

import pytest

import scenes
import toy_models
from program import Program


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def gpu_refusal(cache, still):
    """Why the program cannot use a GPU, or None if it can."""
    result = Program("cuda", cache).attempt(still, "--backend", "passthrough")
    return result.stderr.strip() if "resource.no_gpu" in result.stderr else None


@pytest.fixture
def cpu(cache):
    return Program("cpu", cache)


@pytest.fixture(params=["cpu", "cuda"])
def zerohop(request, cache, gpu_refusal):
    """The program on each device in turn."""
    if request.param == "cuda" and gpu_refusal:
        assert "ZEROHOP_REQUIRE_GPU" not in os.environ, gpu_refusal
        pytest.skip("no GPU")
    return Program(request.param, cache)


@pytest.fixture(scope="session")
def square_finder(tmp_path_factory):
    """Options that find the red and the green square of the scenes."""
    path = tmp_path_factory.mktemp("model") / "squares.onnx"
    toy_models.square_finder(path)
    return ["--model", path, "--iou", "0.05"]


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("media") / "squares.mp4"
    scenes.write_video(path, [scenes.squares(frame) for frame in range(scenes.FRAMES)])
    return path


@pytest.fixture(scope="session")
def still(tmp_path_factory):
    path = tmp_path_factory.mktemp("media") / "squares.jpg"
    scenes.write_image(path, scenes.squares(0))
    return path
