"""Chats, descriptions and phrases from Python. tests/cli has the protocol and the real weights."""

import gc
import os
import signal
import threading

import pytest

import scenes
import stand_in_whisper
import weights
import zerohop
from chat_server import event, pictures_in
from loopback import require_extra, until
from raising import fails_with
from zerohop import ChatMessage, Graph, LanguageModel, nodes


def test_a_chat_has_its_turns_and_its_images(chat_server):
    model = LanguageModel(chat_server.url, api_key="secret")
    turns = [
        ChatMessage("Be brief.", role="system"),
        ChatMessage("Hi"),
        ChatMessage("Hello", role="assistant"),
    ]
    answer = model.chat([*turns, ChatMessage("And this?", [scenes.squares(0)[100:164, 228:292]])])
    assert (answer.text, answer.ending, answer.tokens) == ("It is green", "finished", 2)
    (request,) = chat_server.requests
    assert [turn["role"] for turn in request["messages"]] == ["system", "user", "assistant", "user"]
    assert pictures_in(request)[0].shape == (64, 64, 3)
    assert list(model.stream("Hi")) == ["It is ", "nothing"]
    assert "secret" not in model.describe("What?").to_json()


def test_pieces_come_as_they_are_sent_and_a_silent_answer_can_be_cancelled(chat_server):
    chat_server.stall_after(event("Once"))
    reply = LanguageModel(chat_server.url).stream("A story, please")
    assert next(reply) == "Once"
    threading.Timer(0.1, reply.cancel).start()
    assert list(reply) == []
    assert (reply.answer().text, reply.answer().ending) == ("Once", "cancelled")


def test_an_error_follows_the_pieces_before_it(chat_server):
    chat_server.answer = lambda _: [event("Once"), b'error: {"message": "worn out"}\n\n']
    reply = LanguageModel(chat_server.url).stream("A story, please")
    assert next(reply) == "Once"
    with fails_with("runtime.model_server", "worn out"):
        next(reply)


def test_ctrl_c_ends_a_chat(chat_server, script):
    chat_server.stall_after()
    process = script(
        "import sys, zerohop; zerohop.LanguageModel(sys.argv[1]).chat('Hi')", chat_server.url
    )
    until(lambda: chat_server.requests)
    process.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt" in process.communicate(timeout=30)[1]


def test_a_files_server_starts_when_needed_returns_after_a_crash_and_goes_with_the_model():
    require_extra("llama.cpp")
    own = pytest.importorskip("psutil").Process()

    def servers():
        return [one for one in own.children() if one.name() == "llama-server"]

    model = LanguageModel(weights.chat_model())
    assert servers() == []
    reply = model.stream("Write a long story.", max_tokens=3000)
    first = next(reply)
    reply.cancel()
    assert (reply.answer().ending, reply.answer().text.startswith(first)) == ("cancelled", True)

    (server,) = servers()
    server.kill()
    until(lambda: not servers())
    answer = model.chat("Write a long story.", max_tokens=3)
    assert (answer.ending, answer.tokens, answer.text.startswith(first)) == ("length", 3, True)
    del model, reply
    gc.collect()
    assert servers() == []


def test_questions_beyond_the_limit_are_dropped_and_pushed_frames_are_not_held(chat_server, model):
    chat_server.stall_after()
    describe = LanguageModel(chat_server.url).describe("What?", max_waiting=1)
    run = Graph(nodes.Input(), model, nodes.Track(), describe, nodes.Output()).build()

    def next_frame():
        run.push(scenes.squares(0))
        return run.pull(timeout=30)

    assert next_frame().descriptions == []
    chat_server.released.set()
    frame = until(lambda: (frame := next_frame()).descriptions and frame)
    (answer,) = frame.descriptions
    assert (answer.frame, answer.event, answer.text) == (0, None, f"It is {answer.label}")
    assert answer.capture_time is None
    assert sorted(map(next_frame().description, frame.objects)) == ["", answer.text]
    with pytest.warns(RuntimeWarning, match="1 of 2 questions"):
        run.close()


def test_objects_without_tracks_cannot_be_described(chat_server, model, clip):
    with fails_with("misconfig.graph", "Track"):
        list(zerohop.run(clip, model, then=[LanguageModel(chat_server.url).describe("What?")]))


def test_phrases_come_from_a_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    stand_in_whisper.write_tone(tmp_path / "a.wav")
    model = stand_in_whisper.install(tmp_path)
    assert list(zerohop.transcribe(tmp_path / "a.wav", model, translate=True)) == [
        zerohop.Phrase(str(tmp_path / "a.wav"), 0, 1, "tonal", "500 Hz")
    ]
    assert model.with_suffix(".log").read_text() == "auto true\n"
