"""Several devices, here two that are really one, against one."""

import json
from pathlib import Path

import pytest

import scenes
from loopback import stream_path, until
from program import Program


@pytest.fixture
def pair(zerohop):
    return Program(",".join([zerohop.device] * 2), zerohop.cache)


def contents_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.*")}


@pytest.mark.parametrize("more", [[], ["--mosaic"]])
def test_two_write_the_same_bytes_as_one(
    zerohop, pair, clip, textures, square_finder, tmp_path, more
):
    short = tmp_path / "short.mp4"
    scenes.write_video(short, [scenes.squares(frame) for frame in range(7)])
    for name, program in [("one", zerohop), ("two", pair)]:
        folder = tmp_path / name
        outputs = ["-o", folder / "a.jsonl", "-o", folder / "a.mp4", "-o", f"{folder}/frames/"]
        arguments = [*square_finder, "--line", "100,0,100,192", "--save-crops", folder / "crops"]
        report = ["--report", tmp_path / "report.json"]
        program.run(clip, short, textures, clip, clip, *arguments, *outputs, *more, *report)

    expected = contents_of(tmp_path / "one")
    assert len(expected[Path("a.jsonl")].splitlines()) == 3 * scenes.FRAMES + 7 + 5
    assert contents_of(tmp_path / "two") == expected

    report = json.loads((tmp_path / "report.json").read_text())
    frames = {stage["name"]: stage["frames"] for stage in report["stages"]}
    assert (frames["network [0]"], frames["network [1]"]) == (
        2 * scenes.FRAMES + 5,
        scenes.FRAMES + 7,
    )
    assert report["device"].count(",") == 1
    assert len(report["outputs"]) == len(set(report["outputs"]))


def test_a_stream_that_is_added_goes_to_the_device_with_the_fewest(
    pair, peers, camera_clip, square_finder
):
    service = peers.serve(pair, *square_finder, "--loop", "--media-root", camera_clip.parent)

    def add(name):
        assert (
            service.call("POST", "/api/streams", {"name": name, "source": str(camera_clip)})[0]
            == 201
        )

    def frames_by_device():
        stages = {one["name"]: one["frames"] for one in service.get("/api/status")["stages"]}
        return stages["network [0]"], stages["network [1]"]

    until(lambda: service.call("GET", "/readyz")[0] == 200, 200)
    add("first")
    service.await_frames(3, "first")
    assert frames_by_device()[1] == 0
    add("second")
    service.call("DELETE", stream_path("first"))
    service.await_frames(10, "second")
    before = frames_by_device()
    add("third")
    service.await_frames(10, "third")
    assert all(now >= then + 5 for now, then in zip(frames_by_device(), before, strict=True))
    assert service.get(stream_path("second") + "/snapshot").startswith(b"\xff\xd8")


def test_all_gpus_are_taken_or_their_absence_is_named(cache, clip, gpu_refusal):
    result = Program("cuda:all", cache).attempt(clip, "--backend", "passthrough")
    assert result.returncode == (1 if gpu_refusal else 0)
    assert ("[resource.no_gpu]" in result.stderr) == bool(gpu_refusal)


@pytest.mark.parametrize("devices", ["cpu,cuda:0", "cuda:0,", "auto,auto", "cuda:all,cuda:0"])
def test_a_bad_list_is_refused(cache, clip, devices):
    result = Program(devices, cache).attempt(clip, "--backend", "passthrough")
    assert (result.returncode, "[misconfig.option]" in result.stderr) == (2, True)
