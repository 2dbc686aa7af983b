import os
import signal
from pathlib import Path

import pytest

import loopback
import scenes
import toy_models
from chat_server import ChatServer
from footage import Footage
from program import Program


def pytest_configure():
    # A shell's background job ignores Ctrl-C, and so would each program that a test interrupts.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="session")
def gpu_refusal(cache, still):
    """Why the program cannot use a GPU, or None if it can."""
    result = Program("cuda", cache).attempt(still, "--backend", "passthrough")
    return result.stderr.strip() if "resource.no_gpu" in result.stderr else None


@pytest.fixture(scope="session")
def footage(tmp_path_factory):
    """Gives the path of one of footage.py's videos, by its name."""
    made = os.environ.get("ZEROHOP_TEST_STREAMS")
    if not made:
        return Footage(tmp_path_factory.mktemp("footage")).get

    def find(name):
        path = Path(made) / "footage" / name
        if not scenes.ffmpeg_decodes(path):
            pytest.skip(f"this FFmpeg cannot read {name}")
        return path

    return find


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


@pytest.fixture
def peers(tmp_path):
    """Starts programs and servers on loopback, and ends them with the test."""
    with loopback.Peers(tmp_path) as started:
        yield started


@pytest.fixture(scope="session")
def camera_clip(tmp_path_factory):
    """The squares as a camera sends them: no B-frames, and a keyframe every half second."""
    path = tmp_path_factory.mktemp("media") / "camera.mp4"
    pictures = [scenes.squares(frame) for frame in range(scenes.FRAMES)]
    scenes.write_video(path, pictures, "-bf", "0", "-g", "5")
    return path


@pytest.fixture(params=["cpu", "cuda"])
def device(request, gpu_refusal):
    """Each in turn."""
    if request.param == "cuda" and gpu_refusal:
        assert "ZEROHOP_REQUIRE_GPU" not in os.environ, gpu_refusal
        pytest.skip("no GPU")
    return request.param


@pytest.fixture(scope="session")
def data():
    """Real media, weights and sweeps."""
    if "ZEROHOP_TEST_DATA" not in os.environ:
        pytest.skip("ZEROHOP_TEST_DATA is not set")
    return Path(os.environ["ZEROHOP_TEST_DATA"])


@pytest.fixture
def chat_server(peers):
    return ChatServer(peers)


@pytest.fixture(scope="session")
def squares_model(tmp_path_factory):
    """With an IoU of 0.05, it finds the red and the green square of the scenes."""
    path = tmp_path_factory.mktemp("model") / "squares.onnx"
    toy_models.square_finder(path)
    return path
