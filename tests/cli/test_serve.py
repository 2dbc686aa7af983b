"""zerohop serve, through its REST API."""

import io
import json
import os
import shutil
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import program
import scenes
from loopback import free_port, stream_path, until

STATE_V1 = Path(__file__).with_name("state_v1.json")
TOKEN = "0123456789abcdef-token"
AWKWARD = '<b>/"é\\ =1'
GATE = {"name": AWKWARD, "from": [0.3, 0], "to": [0.3, 1], "classes": ["red"], "anchor": "bottom"}
PATCH = {
    "name": "patch",
    "corners": [[70, 0], [118, 0], [118, 100]],
    "classes": [],
    "anchor": "centre",
}
REGIONS = {"lines": [GATE], "zones": [PATCH]}


@pytest.fixture
def serve(peers, cpu, square_finder, camera_clip):
    def start(*arguments, zerohop=cpu, **options):
        root = ["--media-root", camera_clip.parent]
        return peers.serve(zerohop, *arguments, *square_finder, *root, **options)

    return start


def add(service, name="yard", source="camera.mp4"):
    status, stream = service.call(
        "POST", "/api/streams", {"source": source, "name": name, "loop": True}
    )
    assert status == 201, stream
    return stream


def refusal(answer):
    return answer[0], answer[1]["code"]


def next_event(feed):
    fields = {}
    while "data" not in fields:
        key, _, value = feed.readline().decode().rstrip("\n").partition(": ")
        fields[key] = value
    return int(fields["id"]), json.loads(fields["data"])


def metrics_of(service):
    parser = pytest.importorskip("prometheus_client.parser")
    families = parser.text_string_to_metric_families(service.get("/metrics").decode())
    return {
        (one.name, *sorted(one.labels.values())): one.value
        for family in families
        for one in family.samples
    }


def test_the_api_answers_as_its_description_says(serve):
    validator = pytest.importorskip("openapi_spec_validator")
    jsonschema = pytest.importorskip("jsonschema")
    service = serve()
    description = service.get("/openapi.json")
    validator.validate(description)
    tried = set()

    def check(method, route, body=None, path=None):
        operation = description["paths"][route][method.lower()]
        with service.open(method, path or route.replace("{name}", "yard"), body) as response:
            answer = operation["responses"][str(response.status)]
            if "content" in answer:
                kind = response.getheader("Content-Type").split(";")[0]
                schema = answer["content"][kind]["schema"]
                if kind == "application/json":
                    jsonschema.validate(json.load(response), description | schema)
        tried.add((method.lower(), route))

    check("POST", "/api/streams", {"source": "camera.mp4", "name": "yard", "loop": True})
    check("PUT", "/api/streams/{name}/regions", REGIONS)
    with service.open("GET", "/api/events") as feed:
        jsonschema.validate(
            next_event(feed)[1], description | {"$ref": "#/components/schemas/Event"}
        )
    check("GET", "/api/previews", path="/api/previews?ids=0")
    for route, methods in description["paths"].items():
        if "get" in methods and route != "/api/previews":
            check("GET", route)
    check("DELETE", "/api/streams/{name}")
    described = {(method, route) for route, one in description["paths"].items() for method in one}
    assert tried == {(method, route) for method, route in described if method != "parameters"}


def test_descriptions_come_with_the_events(serve, chat_server):
    jsonschema = pytest.importorskip("jsonschema")
    service = serve("--describe", "What colour?", "--describe-model", chat_server.url)
    add(service)
    with service.open("GET", "/api/events?stream=yard", Last_Event_ID="0") as feed:
        _, answer = next_event(feed)
    assert answer["text"] == f"It is {answer['label']}"
    assert 0 < time.time() - answer["capture_time"] < 200
    schema = {"$ref": "#/components/schemas/Description"}
    jsonschema.validate(answer, service.get("/openapi.json") | schema)


def test_streams_and_regions_change_while_it_runs(serve, zerohop, camera_clip):
    service = serve(camera_clip, "--loop", "--max-lag", "2", zerohop=zerohop)
    service.await_frames(2, "camera")
    add(service, AWKWARD)
    path = stream_path(AWKWARD)
    assert service.call("PUT", f"{path}/regions", {"lines": [GATE]}) == (
        200,
        {"lines": [GATE], "zones": []},
    )
    with service.open("GET", "/api/events") as feed:
        number, event = next_event(feed)
    assert (event["name"], event["region"], event["label"], event["direction"]) == (
        AWKWARD,
        AWKWARD,
        "red",
        "out",
    )
    with service.open("GET", "/api/events", Last_Event_ID=str(number - 1)) as feed:
        assert next_event(feed) == (number, event)

    # A region that stays keeps its totals.
    service.call("PUT", f"{path}/regions", REGIONS)
    line, _ = until(lambda: (counts := service.stream(AWKWARD)["counts"])[1:] and counts)
    assert line["out"] >= 1
    assert service.stream("camera")["counts"] == []

    assert service.call("DELETE", path)[0] == 204
    assert [stream["name"] for stream in service.get("/api/streams")] == ["camera"]
    assert refusal(service.call("GET", path)) == (404, "misconfig.name")
    service.await_frames(5, "camera")
    count = len(service.frames(AWKWARD))
    service.await_frames(5, "camera")
    assert len(service.frames(AWKWARD)) == count
    add(service, AWKWARD)
    assert service.await_frames(1, AWKWARD)[0]["frame"] == 0
    assert service.get(f"{path}/regions") == {"lines": [], "zones": []}
    numbers = [frame["frame"] for frame in service.frames("camera")]
    assert numbers == list(range(len(numbers)))


def test_metrics_are_what_prometheus_reads(serve):
    service = serve()
    add(service, AWKWARD)
    service.call("PUT", stream_path(AWKWARD) + "/regions", REGIONS)
    crossings = ("zerohop_line_crossings_total", AWKWARD, AWKWARD, "out", "red")
    metrics = until(lambda: (found := metrics_of(service)).get(crossings) and found)
    assert metrics["zerohop_stream_up", AWKWARD] == 1
    assert metrics["zerohop_stream_frames_total", AWKWARD] >= 10


def test_pictures_are_made_only_while_someone_watches(serve, zerohop, peers, tmp_path):
    large = [np.kron(scenes.squares(frame), np.ones((4, 4, 1), np.uint8)) for frame in range(10)]
    scenes.write_video(tmp_path / "large.mp4", large, "-bf", "0")
    service = serve(
        tmp_path / "large.mp4", "--loop", "--line", "0.9,0,0.9,1", "--blur", "red", zerohop=zerohop
    )

    def pictures_made():
        lines = service.get("/metrics").decode().splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith("zerohop_pictures"))

    service.await_frames(10)
    assert pictures_made() == 0
    snapshot = np.asarray(Image.open(io.BytesIO(service.get("/api/streams/large/snapshot"))))
    assert snapshot.shape == (768, 1280, 3)
    assert np.abs(snapshot[200, 1152].astype(int) - (250, 204, 21)).max() < 50

    with service.open("GET", "/api/previews?ids=0") as feed:
        for _ in range(3):
            assert feed.readline() == b"--zerohop\r\n"
            head = dict(line.decode().strip().split(": ") for line in iter(feed.readline, b"\r\n"))
            preview = Image.open(io.BytesIO(feed.read(int(head["Content-Length"]) + 2)))
            assert (preview.size, head["X-Stream"]) == ((960, 576), "0")
    service.await_frames(10)
    made = pictures_made()
    service.await_frames(10)
    assert pictures_made() == made >= 4


def test_streams_and_regions_survive_a_kill(serve, tmp_path):
    first = serve("--state", tmp_path / "state")
    add(first, "yard")
    add(first, "gone")
    add(first, "gate", f"rtsp://me:s3cret@127.0.0.1:{free_port()}/main")
    first.call("PUT", "/api/streams/yard/regions", REGIONS)
    first.call("DELETE", "/api/streams/gone")
    rival = program.call(
        "serve", "--backend", "passthrough", "--listen", "0", "--state", tmp_path / "state"
    )
    assert "error[misconfig.state]" in rival.stderr
    first.end()

    second = serve("--state", tmp_path / "state")
    assert [stream["name"] for stream in second.get("/api/streams")] == ["yard", "gate"]
    assert second.get("/api/streams/yard/regions") == REGIONS
    until(lambda: any("events" in frame for frame in second.frames("yard")))
    assert (tmp_path / "state/state.json").stat().st_mode & 0o077 == 0
    until(lambda: "gate: error[io.network]" in second.said)
    assert "s3cret" not in str([second.get("/api/status"), second.get("/metrics"), second.said])


def test_a_restart_keeps_the_files_lines(serve, camera_clip, tmp_path):
    outputs = ["--line", "96,0,96,192", "--events", tmp_path / "events", "-o", tmp_path / "out.csv"]
    texts = [("", "")]
    for _ in range(2):
        service = serve(camera_clip, *outputs)
        until(lambda service=service: service.stream("camera")["state"] == "ended")
        service.finish()
        texts.append([(tmp_path / name).read_text() for name in ("events", "out.csv")])
        assert all(new.startswith(old) and new != old for old, new in zip(*texts[-2:], strict=True))
    assert texts[-1][1].count("stream,source") == 1


def test_the_first_format_of_state_opens_whole(serve, tmp_path):
    shutil.copy(STATE_V1, tmp_path / "state.json")
    saved = json.loads(STATE_V1.read_text())
    service = serve("--state", tmp_path)
    assert service.get("/api/streams/gate/regions") == saved["regions"]["gate"]
    # A file that cannot be read now is shown as failed, and stays saved.
    assert service.stream("drill")["state"] == "failed"
    add(service)
    service.call("DELETE", "/api/streams/yard")
    assert json.loads((tmp_path / "state.json").read_text()) == saved


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda text: text[:-20], "misconfig.state"),
        (lambda text: "", "misconfig.state"),
        (lambda text: "[]", "misconfig.state"),
        (lambda text: text.replace('"red"', '"blue"'), "misconfig.state"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "misconfig.version"),
    ],
)
def test_state_that_cannot_be_used_is_left_alone(square_finder, tmp_path, change, code):
    text = change(STATE_V1.read_text())
    (tmp_path / "state.json").write_text(text)
    result = program.call("serve", *square_finder, "--listen", "0", "--state", tmp_path)
    assert f"error[{code}]" in result.stderr
    assert "s3cret" not in result.stderr
    assert (tmp_path / "state.json").read_text() == text


def test_a_change_that_cannot_be_saved_is_not_made(serve, tmp_path):
    service = serve("--state", tmp_path / "state")
    shutil.rmtree(tmp_path / "state")
    assert refusal(service.call("POST", "/api/streams", {"source": "camera.mp4"})) == (
        500,
        "io.unwritable",
    )
    assert service.get("/api/streams") == []


def test_sigterm_drains(serve, camera_clip, tmp_path):
    service = serve(camera_clip, "--loop", "-o", tmp_path / "out.mp4")
    service.await_frames(10)
    assert (service.get("/healthz"), service.get("/readyz")) == (b"ok\n", b"ready\n")
    with service.open("GET", "/api/events") as feed:
        report = service.finish()
        feed.read()
    assert service.status == 0
    analysed = report["streams"][0]["frames"]
    assert analysed == len(service.frames()) == len(scenes.probe(tmp_path / "out-camera.mp4")[1])


def test_it_is_not_ready_while_it_stops(serve, peers, camera_clip):
    broker = peers.broker()
    service = serve(camera_clip, "--loop", "-o", f"mqtt://127.0.0.1:{broker.port}")
    broker.freeze()
    service.await_frames(2)
    service.child.send_signal(signal.SIGTERM)
    until(lambda: service.call("GET", "/readyz")[0] == 503)
    assert service.get("/healthz") == b"ok\n"
    assert refusal(service.call("DELETE", "/api/streams/camera")) == (503, "resource.busy")
    broker.thaw()
    assert service.child.wait(30) == 0


def test_bad_requests_are_refused_and_change_nothing(serve, camera_clip):
    service = serve()
    add(service)
    regions = "/api/streams/yard/regions"
    service.call("PUT", regions, REGIONS)
    for method, path, body, expected in [
        ("POST", "/api/streams", b"{", (400, "misconfig.request")),
        ("POST", "/api/streams", b"[" * 100000, (400, "misconfig.request")),
        ("POST", "/api/streams", b" " * 2**21, (413, "misconfig.request")),
        ("POST", "/api/streams", {"url": "x"}, (400, "misconfig.request")),
        ("POST", "/api/streams", {"source": 1}, (400, "misconfig.request")),
        ("POST", "/api/streams", {"source": "rtsp://"}, (400, "misconfig.address")),
        (
            "POST",
            "/api/streams",
            {"source": "rtsp://127.0.0.1:1/\r\nX"},
            (400, "misconfig.address"),
        ),
        ("POST", "/api/streams", {"source": "camera.mp4", "name": "yard"}, (409, "misconfig.name")),
        ("POST", "/api/streams", {"source": "camera.mp4", "name": ".."}, (400, "misconfig.option")),
        (
            "POST",
            "/api/streams",
            {"source": "camera.mp4", "name": "a\n"},
            (400, "misconfig.option"),
        ),
        ("PUT", regions, {"lines": [GATE, GATE]}, (400, "misconfig.option")),
        ("PUT", regions, {"lines": [GATE | {"classes": ["blue"]}]}, (400, "misconfig.option")),
        ("PUT", regions, {"lines": [GATE | {"to": [1e300, 0]}]}, (400, "misconfig.option")),
        ("PUT", regions, {"lines": [GATE | {"to": [1]}]}, (400, "misconfig.request")),
        ("PUT", regions, {"zones": [PATCH | {"corners": []}]}, (400, "misconfig.option")),
        ("PUT", "/api/streams/other/regions", REGIONS, (404, "misconfig.name")),
        ("GET", "/api/previews?ids=x", None, (400, "misconfig.request")),
        ("GET", "/nothing", None, (404, "misconfig.request")),
    ]:
        assert refusal(service.call(method, path, body)) == expected, (path, str(body)[:80])
    assert service.get(regions) == REGIONS
    assert [stream["name"] for stream in service.get("/api/streams")] == ["yard"]
    service.await_frames(2)


def test_other_sites_and_hosts_are_refused(serve):
    service = serve("--allow-host", "cameras.test")
    stream, own = {"source": "camera.mp4"}, f"http://127.0.0.1:{service.port}"
    for headers in [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Host": "other.test", "Origin": "http://other.test"},
    ]:
        assert refusal(service.call("POST", "/api/streams", stream, **headers)) == (
            403,
            "io.denied",
        )
    assert service.call("POST", "/api/streams", stream, Content_Type="text/plain")[0] == 415
    for path in ("/", "/api/status", "/metrics", "/healthz"):
        for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test", ""):
            assert service.call("GET", path, Host=host)[0] == 403
        for host in ("localhost:80", "[::1]:80", "Cameras.test"):
            assert service.call("GET", path, Host=host)[0] == 200
    assert service.get("/api/streams") == []
    assert service.call("POST", "/api/streams", stream, Origin=own)[0] == 201


def test_only_files_in_a_media_root_are_opened(peers, cpu, camera_clip, tmp_path):
    root, beside = tmp_path / "media", tmp_path / "media-private"
    for folder in (root, beside):
        folder.mkdir()
        shutil.copy(camera_clip, folder / "a.mp4")
    (root / "link.mp4").symlink_to(beside / "a.mp4")
    (root / "list.m3u8").write_text(f"#EXTM3U\n#EXTINF:3,\n{beside}/a.mp4\n")
    os.mkfifo(root / "pipe")
    service = peers.serve(cpu, "--backend", "passthrough", "--media-root", root)

    def post(server, source):
        return server.call("POST", "/api/streams", {"source": str(source)})

    outside = [beside / "a.mp4", "../media-private/a.mp4", "link.mp4", f"file://{beside}/a.mp4"]
    for source in [*outside, f"concat:{beside}/a.mp4", "pipe", "-", "63", ".", ""]:
        assert refusal(post(service, source)) == (403, "io.denied"), source
    assert refusal(post(service, "list.m3u8")) == (400, "codec.playlist")
    assert [post(service, source)[1]["name"] for source in ("a.mp4", root / "a.mp4")] == [
        "a",
        "a-2",
    ]
    assert post(peers.serve(cpu, "--backend", "passthrough"), root / "a.mp4")[0] == 403


def test_a_token_guards_all_but_the_page_and_the_probes(serve, square_finder):
    for options in (["--listen", "0.0.0.0:0"], ["--token", "short"]):
        result = program.call("serve", *square_finder, *options)
        assert (result.returncode, "token" in result.stderr) == (2, True)

    service = serve(env=os.environ | {"ZEROHOP_TOKEN": TOKEN})
    for path in ("/", "/app.js", "/healthz", "/readyz", "/openapi.json"):
        assert service.call("GET", path)[0] == 200
    for given in ("", "Bearer ", f"Bearer {TOKEN[:-1]}", f"Bearer {TOKEN * 2}", f"Basic {TOKEN}"):
        for path in ("/api/status", "/metrics", "/api/events", "/api/streams/a/snapshot"):
            assert refusal(service.call("GET", path, Authorization=given)) == (401, "io.denied")
    assert service.call("POST", "/api/streams", {"source": "camera.mp4"})[0] == 401
    service.token = TOKEN
    assert service.get("/api/streams") == []


def test_a_port_that_is_taken_is_named(serve):
    result = program.call("serve", "--backend", "passthrough", "--listen", str(serve().port))
    assert "error[resource.port]" in result.stderr


def test_streams_that_come_and_go_leave_nothing_behind(serve, zerohop, tmp_path):
    service = serve(
        "--line",
        "96,0,96,192",
        "--clips",
        tmp_path / "clips",
        "--blur",
        "red",
        "--batch",
        "2",
        zerohop=zerohop,
    )
    held = []
    for cycle in range(60):
        add(service, name := f"yard{cycle}")
        service.get(f"/api/streams/{name}/snapshot")
        service.call("DELETE", f"/api/streams/{name}")
        if cycle in (19, 59):
            time.sleep(1)
            held.append(service.holding())
    (early_kb, *early), (late_kb, *late) = held
    assert late_kb <= 1.05 * early_kb
    assert all(now <= before + 1 for now, before in zip(late, early, strict=True))


def test_show_opens_the_page_for_one_run(peers, cpu, camera_clip, square_finder, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o700)
    options = [camera_clip, "--loop", "--realtime", *square_finder, "--show"]
    job = peers.run(cpu, *options, env=os.environ | {"BROWSER": str(browser)})
    opened = tmp_path / "opened"
    until(lambda: opened.exists() and opened.read_text() == f"http://127.0.0.1:{job.port}/\n")
    assert job.get("/api/streams/camera/snapshot").startswith(b"\xff\xd8")
    assert job.call("POST", "/api/streams", {"source": "rtsp://127.0.0.1:1/"})[0] == 409
    assert job.call("PUT", "/api/streams/camera/regions", REGIONS)[0] == 409
