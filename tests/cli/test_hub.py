"""Downloads, from a mock of Hugging Face that its own client is shown to accept."""

import json
import os
import pty
import resource
import socket
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import onnx
import pytest

import program
import task_models
from mock_hub import FIRST, REPOSITORY, SECOND, Answer, Hub, Server
from test_errors import assert_error

NAME = f"hf://{REPOSITORY}"
TOKEN = "hf_made_up_for_this_test"


@pytest.fixture
def network(square_finder):
    return square_finder[1].read_bytes()


@pytest.fixture
def hub(network):
    hub = Hub()
    hub.files.update({"README.md": b"Finds squares", "finder.onnx": network})
    return hub


@pytest.fixture
def store(hub):
    with Server(hub.answer_as_store) as store:
        hub.store_url = store.url
        yield store


@pytest.fixture(autouse=True)
def server(hub, store, monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("HF_", "SSL_")) or name.upper().endswith(("_PROXY", "_CA_BUNDLE")):
            monkeypatch.delenv(name)
    with Server(hub.answer) as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url + "/")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "their-cache"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        yield server


def inspect(name=NAME, *options):
    return program.call("inspect", name, "--json", *options)


def shown(name=NAME, *options):
    result = inspect(name, *options)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


def kept(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.name != "lock"]


def marked(network, mark):
    model = onnx.load_from_string(network)
    model.metadata_props.add(key="mark", value=mark)
    return model.SerializeToString()


def with_weights_in(network, location):
    model = onnx.load_from_string(network)
    tensor = model.graph.initializer[0]
    weights = tensor.raw_data
    onnx.external_data_helper.set_external_data(tensor, location)
    tensor.ClearField("raw_data")
    return model.SerializeToString(), weights


def alter(server, change):
    answer = server.answer
    server.answer = lambda path, token: change(answer(path, token))


@pytest.mark.parametrize("large", [True, False])
def test_the_mock_satisfies_hugging_faces_own_client(hub, server, network, tmp_path, large):
    client = pytest.importorskip("huggingface_hub")
    # It tells the store from the Hub by the host's name alone.
    hub.store_url = hub.store_url.replace("127.0.0.1", "localhost") if large else None
    api = client.HfApi(endpoint=server.url, token=False)
    assert api.model_info(REPOSITORY, revision="main").siblings[1].rfilename == "finder.onnx"
    path = Path(api.hf_hub_download(REPOSITORY, "finder.onnx", cache_dir=tmp_path))
    assert (path.parent.name, path.read_bytes()) == (FIRST, network)


def test_a_downloaded_model_finds_what_the_file_does(zerohop, still, square_finder):
    expected = zerohop.frames(still, *square_finder)
    assert expected[0]["objects"]
    assert zerohop.frames(still, "--model", NAME, "--iou", "0.05") == expected


@pytest.mark.parametrize("large", [True, False])
@pytest.mark.parametrize("name", [NAME, f"{NAME}/finder.onnx", f"hf://models/{REPOSITORY}@main/"])
def test_a_model_is_downloaded_once(hub, server, network, tmp_path, monkeypatch, name, large):
    hub.store_url = hub.store_url if large else None
    assert shown(name)["name"] == name
    cached = tmp_path / "cache/zerohop/hub" / REPOSITORY / FIRST / "finder.onnx"
    assert cached.read_bytes() == network

    server.requests.clear()
    assert shown(name)["manifest"]["family"] == "yolov8"
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert shown(name)["name"] == name
    assert not server.requests

    cached.unlink()
    assert_error(inspect(name), 1, "io.offline", "HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_HUB_OFFLINE", "0")
    shown(name)
    assert cached.read_bytes() == network


def test_two_names_of_one_file_share_it(store):
    assert shown(f"{NAME}@{FIRST}/finder.onnx")["inputs"] == shown()["inputs"]
    assert len(store.requests) == 1


def test_programs_that_start_together_download_once(store):
    with ThreadPoolExecutor(4) as pool:
        assert [result["name"] for result in pool.map(shown, [NAME] * 4)] == [NAME] * 4
    assert len(store.requests) == 1


def test_pack_and_inspect_take_packages_and_a_cache_folder(hub, tmp_path):
    package, cache = tmp_path / "finder.tar.gz", tmp_path / "other"
    assert program.call("pack", NAME, "-o", package, "--cache-dir", cache).returncode == 0
    hub.files["a b/ü#?%41.tar.gz"] = package.read_bytes()
    manifest = shown(f"{NAME}/a b/ü#?%41.tar.gz", "--cache-dir", cache)["manifest"]
    assert manifest["labels"] == ["red", "green"]
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize("revision", ["v2", SECOND, "refs/pr/7", "team%2Ftrial"])
@pytest.mark.parametrize("file", ["", "/finder.onnx"])
def test_a_revision_chooses_the_commit(hub, network, revision, file):
    hub.branches |= dict.fromkeys(["v2", "refs/pr/7", "team/trial"], SECOND)
    hub.commits[SECOND]["finder.onnx"] = marked(network, "second")
    assert "mark" not in shown(NAME + file)["metadata"]
    assert shown(f"{NAME}@{revision}{file}")["metadata"]["mark"] == "second"


@pytest.mark.parametrize(
    "files",
    [
        ["deep/down/only.onnx"],
        ["model.onnx", "onnx/model.onnx", "a.onnx"],
        ["onnx/model.onnx", "onnx/model_fp16.onnx", "data.tar.gz"],
        ["x.onnx", "x_int8.onnx", "x_int8bq.onnx"],
        ["good.onnx", "../../up.onnx", "/root.onnx", "a//b.onnx"],
    ],
)
def test_the_obvious_model_is_taken(hub, network, files):
    hub.files.clear()
    hub.files.update({file: marked(network, file) for file in reversed(files)})
    assert shown()["metadata"]["mark"] == files[0]


def test_several_models_or_none_are_an_error(hub, network):
    hub.files["finder2.tgz"] = network
    words = "finder.onnx, finder2.tgz", f"{NAME}/finder.onnx"
    assert_error(inspect(), 1, "model.ambiguous", *words)
    hub.files.clear()
    assert_error(inspect(), 1, "io.not_found", "no ONNX file")


def test_configuration_files_come_along_from_above_a_folder_of_exports(hub, tmp_path):
    task_models.colour_namer(tmp_path / "namer.onnx")
    hub.files["onnx/model.onnx"] = (tmp_path / "namer.onnx").read_bytes()
    hub.files["config.json"] = json.dumps({"id2label": dict(enumerate("rgb"))}).encode()
    hub.files["preprocessor_config.json"] = b'{"resample": 3}'
    manifest = shown()["manifest"]
    assert (manifest["labels"], manifest["input"]["filter"]) == (["r", "g", "b"], "bicubic")


def test_external_weights_come_from_the_models_commit(hub, server, network, cpu, still):
    expected = cpu.frames(still, "--model", f"{NAME}/finder.onnx")
    model, weights = with_weights_in(network, "./data/weights.bin")
    hub.files["onnx/split.onnx"] = model
    name = f"{NAME}/onnx/split.onnx"
    assert_error(inspect(name), 1, "io.not_found", "onnx/data/weights.bin")

    hub.files["onnx/data/weights.bin"] = weights
    alter(server, lambda answer: hub.branches.update(main=SECOND) or answer)
    assert cpu.frames(still, "--model", name) == expected


@pytest.mark.parametrize("location", ["../../../../../../escaped", "{folder}/escaped", "a\nb", ""])
def test_external_weights_cannot_leave_the_cache(hub, server, network, tmp_path, location):
    hub.files["finder.onnx"], _ = with_weights_in(network, location.format(folder=tmp_path))
    assert_error(inspect(f"{NAME}/finder.onnx"), 1, "model.external_data")
    assert all(path.endswith("/finder.onnx") for path, _ in server.requests)
    assert not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize(
    "name",
    [
        "",
        "acme",
        "acme/",
        "../finder",
        "acme/..",
        "a b/c",
        "a/b@",
        "a/b@%2E%2E",
        "a/b/../c",
        "a/b//c",
    ],
)
def test_a_malformed_name_is_refused_unasked(server, name):
    assert_error(inspect(f"hf://{name}"), 2, "misconfig.option", "hf://owner/repository")
    assert not server.requests


def test_what_is_missing_is_named(hub, monkeypatch):
    assert_error(inspect(f"{NAME}/lost.onnx"), 1, "io.not_found", "no file 'lost.onnx'")
    assert_error(inspect(f"{NAME}@v9/finder.onnx"), 1, "io.not_found", "no revision 'v9'")
    assert_error(inspect("hf://acme/lost"), 1, "io.denied", "does not exist", "HF_TOKEN")
    hub.token = TOKEN
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert_error(inspect("hf://acme/lost"), 1, "io.not_found", "no such repository")


def test_the_token_goes_to_the_hub_alone(hub, server, store, network, monkeypatch):
    hub.token = TOKEN
    assert_error(inspect(), 1, "io.denied", "set HF_TOKEN")
    monkeypatch.setenv("HF_TOKEN", TOKEN + "\n")
    shown()
    assert [token for _, token in store.requests] == [""]

    hub.store_url, hub.files["small.onnx"] = None, network
    shown(f"{NAME}/small.onnx")
    assert (f"/{REPOSITORY}/resolve-cache/{FIRST}/small.onnx", TOKEN) in server.requests


@pytest.mark.parametrize(("status", "code"), [(403, "io.denied"), (503, "io.network")])
def test_no_secret_is_printed(server, store, monkeypatch, status, code):
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    store.answer = lambda *_: Answer(status, {"X-Error-Code": "GatedRepo"})
    result = inspect()
    assert_error(result, 1, code, str(status))
    assert "signature" not in result.stderr

    server.answer = lambda _, token: Answer(status, {"X-Error-Message": token}, token.encode())
    result = inspect()
    assert_error(result, 1, code, str(status))
    assert TOKEN not in result.stderr


@pytest.mark.parametrize("large", [True, False])
def test_a_damaged_download_is_not_kept(hub, server, store, tmp_path, large):
    hub.store_url = hub.store_url if large else None
    alter(store if large else server, lambda answer: replace(answer, body=answer.body[::-1]))
    assert_error(inspect(f"{NAME}/finder.onnx"), 1, "io.checksum", "finder.onnx")
    assert not kept(tmp_path)


def test_a_download_that_breaks_off_is_not_kept(hub, store, network, tmp_path):
    store.answer = lambda *_: Answer(200, {"Content-Length": len(network)}, network[:1000])
    assert_error(inspect(), 1, "io.network", store.url.removeprefix("http://"))
    assert not kept(tmp_path)
    store.answer = hub.answer_as_store
    shown()


@pytest.mark.parametrize(
    ("headers", "word"),
    [
        ({"X-Repo-Commit": "../../../../escaped"}, "no commit"),
        ({"X-Linked-Etag": ""}, "no checksum"),
        ({"Location": f"/{REPOSITORY}/resolve/main/finder.onnx"}, "too often"),
        ({"Location": "file://{folder}/absent"}, "less safe"),
    ],
)
def test_a_strange_answer_is_refused(server, tmp_path, headers, word):
    headers = {name: value.format(folder=tmp_path) for name, value in headers.items()}
    alter(server, lambda answer: replace(answer, headers=answer.headers | headers))
    assert_error(inspect(f"{NAME}/finder.onnx"), 1, "io.network", word)
    assert not kept(tmp_path)


@pytest.mark.parametrize("body", [b"<html>", b"[]", b'{"siblings": [{"rfilename": 1}]}'])
def test_a_strange_listing_is_refused(server, body):
    server.answer = lambda *_: Answer(body=body)
    assert_error(inspect(), 1, "io.network", "HF_ENDPOINT")


@pytest.mark.parametrize("listening", [False, True])
def test_a_server_that_is_down_or_silent_is_an_error(monkeypatch, listening):
    with socket.socket() as mute:
        mute.bind(("127.0.0.1", 0))
        if listening:
            mute.listen()
        host = f"127.0.0.1:{mute.getsockname()[1]}"
        monkeypatch.setenv("HF_ENDPOINT", f"http://user:password@{host}")
        monkeypatch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "1")
        result = inspect()
    assert_error(result, 1, "io.network", f"from {host} ")
    assert "password" not in result.stderr


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    assert_error(inspect(NAME, "--cache-dir", tmp_path / "file"), 1, "io.unwritable")


def test_a_write_that_fails_ends_the_download(tmp_path):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert_error(program.call("inspect", NAME, preexec_fn=limit_files), 1, "io.unwritable")
    assert not kept(tmp_path)


def test_a_proxy_is_used(hub, server, monkeypatch):
    hub.store_url = None
    with Server(hub.answer) as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        # Loopback is never reached through a proxy.
        monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
        shown()
    assert proxy.requests[0][0].startswith("http://hub.invalid/")
    assert not server.requests


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"])
def test_https_needs_a_trusted_certificate_and_stays_https(hub, tmp_path, monkeypatch, variable):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=mock"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with Server(hub.answer, tls) as secure:
        monkeypatch.setenv("HF_ENDPOINT", secure.url)
        assert_error(inspect(), 1, "io.network", "certificate")
        monkeypatch.setenv(variable, str(certificate))
        assert_error(inspect(), 1, "io.network", "less safe")
        hub.store_url = None
        shown()


def test_a_terminal_shows_progress():
    screen, terminal = pty.openpty()
    command = [program.PATH, "inspect", NAME]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen, "rb", buffering=0) as output:
        text = output.read(4096).decode()
    assert all(word in text for word in ["Downloading", "%", "MB", "finder.onnx"])
    assert text.endswith("\r\x1b[K")
