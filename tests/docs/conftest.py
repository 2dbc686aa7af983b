import re
import shutil
import subprocess

import numpy as np
import pytest

import scenes
import stand_in_whisper
import task_models
import toy_models


@pytest.fixture(scope="session")
def props(tmp_path_factory, clip, still):
    """A stand-in for each file that the docs name."""
    folder = tmp_path_factory.mktemp("props")
    toy_models.square_finder(folder / "yolo11n.onnx", "{0: 'person', 1: 'car'}")
    toy_models.slow_detector(folder / "yolov8n.onnx", width=16)
    task_models.colour_namer(folder / "makes.onnx")
    (folder / "archive").mkdir()
    for name in ("street", "north", "south", "long", "aerial", "archive/monday"):
        shutil.copy(clip, folder / f"{name}.mp4")
    (folder / "photos").mkdir()
    shutil.copy(still, folder / "photos")
    rows = [f"{frame + 1},-1,{scenes.centres(frame)[0][0]},50,30,30,0.9\n" for frame in range(9)]
    (folder / "det.txt").write_text("".join(rows))
    (folder / "sweeps").mkdir()
    np.random.default_rng(0).uniform(-3, 9, (500, 4)).astype("<f4").tofile(folder / "sweeps/0.bin")
    stand_in_whisper.write_tone(folder / "tone.wav")
    subprocess.run(["ffmpeg", "-v", "error", "-i", "tone.wav", "talk.mp4"], cwd=folder, check=True)
    return folder


@pytest.fixture
def desk(props, tmp_path, monkeypatch, cache):
    """A folder to follow the docs in."""
    monkeypatch.chdir(shutil.copytree(props, tmp_path / "desk"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    stand_in_whisper.install(tmp_path).rename("ggml-base.bin")
    return tmp_path / "desk"


@pytest.fixture
def localised(peers, camera_clip, gpu_refusal, chat_server):
    """Gives a snippet's text, with what this machine has for the docs' servers and GPUs."""

    def localise(text):
        if camera := re.search(r"rtsp://(\w+:(\w+)@)?10\.0\.0\.5/main", text):
            server = peers.camera_server(camera[2])
            peers.feed(server.url("main"), camera_clip)
            text = text.replace(camera[0], server.url("main", camera[1] or ""))
        text = text.replace("http://localhost:8000/v1", chat_server.url)
        if gpu_refusal:
            text = text.replace("cuda:all", "cpu,cpu")
        assert set(re.findall(r"\w+://(?:\S*@)?([\w.]+)", text)) <= {"127.0.0.1"}
        return text

    return localise
