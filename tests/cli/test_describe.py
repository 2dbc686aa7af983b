"""--describe, against a server that names the colour in the middle of each picture."""

import json

import pytest

import program
import scenes
from chat_server import pictures_in
from loopback import free_port, until

LINE = ["--line", "door=100,0,100,100"]


@pytest.fixture
def describing(square_finder, chat_server):
    return [*square_finder, "--describe", "What colour?", "--describe-model", chat_server.url]


def descriptions_in(frames):
    return [one for frame in frames for one in frame.get("descriptions", [])]


def test_each_track_of_each_file_is_described_once(
    zerohop, describing, chat_server, clip, tmp_path
):
    scenes.ffmpeg("-i", clip, "-frames:v", "3", tmp_path / "short.mp4")
    frames = zerohop.frames(tmp_path / "short.mp4", clip, *describing)
    assert [one["frame"] for one in frames if one["stream"] == 1] == list(range(scenes.FRAMES))
    found = descriptions_in(frames)
    assert sorted((one["stream"], one["frame"], one["label"], one["text"]) for one in found) == [
        (stream, 0, colour, f"It is {colour}") for stream in (0, 1) for colour in ("green", "red")
    ]
    assert [one["description"] for one in frames[-1]["objects"]] == [
        f"It is {one['label']}" for one in frames[-1]["objects"]
    ]
    assert len(chat_server.requests) == 4
    for request in chat_server.requests:
        assert request["messages"][0]["content"][-1]["text"] == "What colour?"
        assert 30 <= len(pictures_in(request)[0]) <= 35


def test_an_event_is_described_by_its_frame(zerohop, describing, chat_server, clip, tmp_path):
    saving = ["--save-pipeline", tmp_path / "job.json", "--events", tmp_path / "events.jsonl"]
    zerohop.run(clip, *describing, *LINE, *saving)
    written = (tmp_path / "events.jsonl").read_text()
    crossing, answer = program.read_lines(written)
    assert (answer["event"], answer["of"]["region"]) == ("description", "door")
    assert [answer[key] for key in ("frame", "track")] == [crossing["frame"], crossing["track"]]
    (picture,) = pictures_in(*chat_server.requests)
    assert abs(picture.astype(int) - scenes.squares(crossing["frame"])).mean() < 2

    (tmp_path / "events.jsonl").unlink()
    assert program.call("run", tmp_path / "job.json").returncode == 0
    assert (tmp_path / "events.jsonl").read_text() == written


def test_only_the_chosen_classes_are_sent(cpu, describing, clip, peers):
    port, datagrams = peers.udp_receiver()
    sending = ["-o", f"udp://127.0.0.1:{port}", "--send", "events"]
    cpu.run(clip, *describing, "--describe-on", "green", *sending)
    assert [json.loads(one)["text"] for one in until(lambda: datagrams)] == ["It is green"]


def test_a_silent_model_stalls_no_frame(zerohop, describing, chat_server, camera_clip, peers):
    chat_server.stall_after()
    job = peers.run(zerohop, camera_clip, "--realtime", "--loop", *describing)
    until(lambda: chat_server.requests, 200)
    assert not descriptions_in(job.await_frames(15))
    chat_server.released.set()
    until(lambda: descriptions_in(job.frames()))

    chat_server.released.clear()
    asked = len(chat_server.requests)
    until(lambda: len(chat_server.requests) > asked)
    (delivery,) = job.finish()["deliveries"]
    assert delivery["sent"] > 0 < delivery["lost"]
    assert "got no answer" in job.said


def test_a_dead_model_costs_no_frame_and_is_an_error(cpu, square_finder, clip):
    dead = ["--describe", "What?", "--describe-model", f"http://me:secret@127.0.0.1:{free_port()}"]
    result = cpu.attempt(clip, *square_finder, *dead, "-o", "-")
    assert len(program.read_lines(result.stdout)) == scenes.FRAMES
    assert (result.returncode, "error[io.network]" in result.stderr) == (1, True)
    assert "secret" not in result.stderr


def test_mistakes_are_refused(cpu, describing, square_finder, clip):
    for arguments in (
        [*square_finder, "--describe", "What?"],
        [*square_finder, "--describe-on", "red"],
        [*describing, "--describe-each", "event"],
        [*describing, "--describe-on", "blue"],
        [*describing, "--backend", "passthrough"],
    ):
        assert cpu.attempt(clip, *arguments).returncode == 2
