import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import scenes
import zerohop


@pytest.fixture(scope="session")
def model(squares_model, cache):
    return zerohop.Model(squares_model, iou=0.05, cache_folder=cache)


@pytest.fixture(scope="session")
def long_clip(clip, tmp_path_factory):
    """3,000 frames."""
    path = tmp_path_factory.mktemp("media") / "long.mp4"
    scenes.ffmpeg("-stream_loop", 99, "-i", clip, "-c", "copy", path)
    return path


@pytest.fixture
def gpu(gpu_refusal):
    if gpu_refusal:
        assert "ZEROHOP_REQUIRE_GPU" not in os.environ, gpu_refusal
        pytest.skip("no GPU")
    return "cuda:0"


@pytest.fixture
def script(tmp_path):
    """Starts a Python of its own on some code."""
    started = []

    def start(code, *arguments, **environment):
        folders = [Path(zerohop.__file__).parents[1], Path(__file__).parent]
        environment["PYTHONPATH"] = os.pathsep.join(map(str, folders))
        command = [sys.executable, "-u", "-c", textwrap.dedent(code), *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen(command, env=os.environ | environment, cwd=tmp_path, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
