"""zerohop ask: on real weights through llama.cpp, and against a server that records."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest

import program
import scenes
import weights
from chat_server import event, pictures_in
from loopback import free_port, require_extra, until


def ask(*arguments, **options):
    result = program.call("ask", *arguments, "--json", **options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def smollm():
    require_extra("llama.cpp")
    return weights.chat_model()


def test_a_gguf_file_answers_with_its_rates(smollm):
    answer = ask("What is the capital of France?", "--model", smollm, "--max-tokens", "30")
    assert "Paris" in answer["text"]
    assert answer["prompt_tokens"] > 7
    assert 1 < answer["tokens"] <= 30
    assert answer["first_token_seconds"] > 0 < answer["tokens_per_second"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_its_server_is_on_loopback_behind_a_key_and_ends_with_the_command(smollm, how):
    psutil = pytest.importorskip("psutil")
    command = [
        program.PATH,
        "ask",
        "Write a long story.",
        "--model",
        smollm,
        "--max-tokens",
        "3000",
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as asking:
        assert asking.stdout.read(1)
        (server,) = psutil.Process(asking.pid).children()
        (listener,) = (one.laddr for one in server.net_connections() if one.status == "LISTEN")
        stranger = program.call("ask", "Hello", "--model", f"http://127.0.0.1:{listener.port}")
        asking.send_signal(how)
        asking.communicate(timeout=30)
    assert (listener.ip, "error[io.denied]" in stranger.stderr) == ("127.0.0.1", True)
    assert asking.returncode == (130 if how == signal.SIGINT else -how)
    until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)


def test_what_llama_cpp_refuses_is_quoted(smollm, still, tmp_path):
    with smollm.open("rb") as whole:
        (tmp_path / "cut.gguf").write_bytes(whole.read(5000))
    for code, words, arguments in [
        ("model.unsupported", "did not start", ["Hello", "--model", tmp_path / "cut.gguf"]),
        (
            "runtime.model_server",
            "context",
            ["word " * 2000, "--model", smollm, "--context", "256"],
        ),
        ("misconfig.option", "projector", ["What is it?", "--model", smollm, "--image", still]),
    ]:
        said = program.call("ask", *arguments).stderr
        assert (said.startswith(f"error[{code}]"), words in said) == (True, True), said


def test_a_vision_language_model_sees_the_image(tmp_path):
    require_extra("llama.cpp")
    model, projector = weights.vision_model()
    picture = np.full((256, 256, 3), 255, np.uint8)
    picture[40:216, 40:216] = 20, 180, 20
    scenes.write_image(tmp_path / "a.png", picture)
    seeing = ["--model", model, "--projector", projector, "--image", tmp_path / "a.png"]
    assert (
        "green" in ask("What colour is the square?", *seeing, "--max-tokens", "12")["text"].lower()
    )


def test_the_request_is_as_openai_defines_it(chat_server, tmp_path, clip):
    picture = scenes.patches(321, 241)
    picture[110:130, 150:170] = 200, 0, 0
    scenes.write_image(tmp_path / "a.png", picture)
    options = ["--system", 'Say "é"', "--name", "big", "--seed", "7", "--temperature", "0.7"]
    result = program.call(
        *[
            "ask",
            "-",
            "--model",
            chat_server.url,
            "--image",
            tmp_path / "a.png",
            "--image",
            clip,
            *options,
        ],
        input="What\nis it?",
        env=os.environ | {"ZEROHOP_API_KEY": "secret\n", "http_proxy": f"127.0.0.1:{free_port()}"},
    )
    assert (result.stdout, result.stderr[:8]) == ("It is red\n", "2 tokens")
    (request,) = chat_server.requests
    assert request["path"] == "/v1/chat/completions"
    assert request["headers"]["Authorization"] == "Bearer secret"
    assert [request[key] for key in ("model", "seed", "temperature", "stream")] == [
        "big",
        7,
        0.7,
        True,
    ]
    assert request["messages"][0] == {"role": "system", "content": 'Say "é"'}
    assert request["messages"][1]["content"][-1] == {"type": "text", "text": "What\nis it?"}
    patches, frame = pictures_in(request)
    scenes.assert_same_patches(patches, picture, 3)
    assert np.abs(frame.astype(int) - scenes.squares(0)).mean() < 2


USAGE = {"prompt_tokens": 11, "completion_tokens": 5}
EVENTS = event("é ") + b": a comment\n\n" + event("✓") + event(reason="length") + event(usage=USAGE)
WHOLE = {"choices": [{"message": {"content": "é ✓"}, "finish_reason": "length"}], "usage": USAGE}


@pytest.mark.parametrize(
    "body",
    [
        EVENTS + b"data: [DONE]\n\n",
        EVENTS.replace(b"\n", b"\r\n").replace(b"data: ", b"data:"),
        EVENTS.rstrip(),
        json.dumps(WHOLE, indent=1, ensure_ascii=False).encode(),
    ],
    ids=["usual", "crlf", "unended", "whole"],
)
def test_an_answer_is_read_however_it_is_cut_up(chat_server, body):
    chat_server.answer = lambda _: (body[at : at + 1] for at in range(len(body)))
    answer = ask("Hello", "--model", chat_server.url.removesuffix("v1"))
    assert [answer[key] for key in ("text", "ending", "prompt_tokens", "tokens")] == [
        "é ✓",
        "length",
        11,
        5,
    ]
    assert chat_server.requests[0]["path"] == "/v1/chat/completions"


@pytest.mark.parametrize(
    ("status", "body", "code", "words"),
    [
        (401, b'{"error": {"message": "bad key secret"}}', "io.denied", "401"),
        (404, b'{"error": {"message": "no such model"}}', "runtime.model_server", "no such model"),
        (502, b"<html>Bad gateway", "runtime.model_server", "Bad gateway"),
        (200, b"<html>Welcome", "runtime.model_server", "no JSON"),
        (200, b"[" * 100000, "runtime.model_server", "no JSON"),
        (
            200,
            event("a") + b'data: {"error": "out of memory"}\n\n',
            "runtime.model_server",
            "memory",
        ),
        (200, event("a"), "runtime.model_server", "before its answer had ended"),
    ],
    ids=["key", "model", "gateway", "page", "deep", "midway", "short"],
)
def test_a_servers_failure_is_named_and_no_secret_is(chat_server, status, body, code, words):
    chat_server.status, chat_server.answer = status, lambda _: [body]
    result = program.call("ask", "Hello", "--model", chat_server.url.replace("//", "//me:secret@"))
    assert (result.returncode, f"error[{code}]" in result.stderr) == (1, True)
    assert (words in result.stderr, "secret" in result.stderr) == (True, False)


def test_a_server_that_is_absent_or_silent_is_given_up(chat_server):
    chat_server.stall_after()
    for url in (f"http://127.0.0.1:{free_port()}", chat_server.url):
        result = program.call("ask", "Hello", "--model", url, "--timeout", "1")
        assert result.stderr.startswith("error[io.network]")
