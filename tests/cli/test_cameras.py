"""Live sources, from real servers on loopback."""

import base64
import functools
import hashlib
import http.server
import io
import itertools
import json
import os
import signal
import socket
import ssl
import subprocess
import time
from pathlib import Path
from typing import override
from urllib.parse import quote

import pytest
from PIL import Image

import program
import scenes
import toy_models
from loopback import Feeder, Process, free_port, require_program, until

NO_MODEL = ["--backend", "passthrough"]
# Room for a test machine that stalls.
PATIENT = ["--max-lag", "2"]
ENCODERS = {
    "h264": ["-c", "copy"],
    "hevc": ["-c:v", "libx265", "-x265-params", "keyint=5:log-level=none", "-tune", "zerolatency"],
    "mjpeg": ["-c:v", "mjpeg", "-huffman", "default", "-force_duplicated_matrix", "1", "-q:v", "3"],
    "b-frames": ["-c:v", "libx264", "-bf", "2", "-b_strategy", "0", "-g", "6"],
}


def encoder_for(kind):
    options = ENCODERS[kind]
    if options[1] != "copy" and not scenes.ffmpeg_has("encoders", options[1]):
        pytest.skip(f"this FFmpeg lacks {options[1]}")
    return [*options, *(["-pix_fmt", "yuvj420p"] if kind == "mjpeg" else [])]


def steps(frames, key):
    return [later[key] - earlier[key] for earlier, later in itertools.pairwise(frames)]


def assert_shows_the_squares(frame):
    """The two lie on their own rows, and as far from the middle as each other."""
    boxes = {item["label"]: item["box"] for item in frame["objects"]}
    (red_x, red_y), (green_x, green_y) = (
        ((x1 + x2) / 2, (y1 + y2) / 2) for x1, y1, x2, y2 in (boxes["red"], boxes["green"])
    )
    assert (red_y, green_y, red_x + green_x) == pytest.approx((52, 132, 300), abs=18)


def serving(folder):
    class Files(http.server.SimpleHTTPRequestHandler):
        __init__ = functools.partialmethod(
            http.server.SimpleHTTPRequestHandler.__init__, directory=folder
        )

    return Files


@pytest.mark.parametrize(
    ("kind", "transport"),
    [("h264", "tcp"), ("h264", "udp"), ("hevc", "tcp"), ("mjpeg", "udp"), ("b-frames", "tcp")],
)
def test_an_rtsp_camera_gives_each_frame(
    zerohop, peers, camera_clip, square_finder, kind, transport
):
    server = peers.camera_server()
    peers.feed(server.url("yard"), camera_clip, *encoder_for(kind))
    started = time.time()
    options = [*square_finder, *PATIENT, "--rtsp-transport", transport]
    job = peers.run(zerohop, server.url("yard"), *options)
    frames = job.await_frames(22)[6:]
    report = job.finish()

    assert f"with {transport.upper()}" in server.said.split("is reading from")[1]
    assert set(steps(frames, "frame")) == {1}
    assert steps(frames, "time") == pytest.approx([0.1] * (len(frames) - 1), abs=1e-3)
    for frame in frames:
        assert frame["name"] == "127.0.0.1-yard"
        assert started - 2 < frame["capture_time"] < time.time()
        assert_shows_the_squares(frame)
    assert report["streams"][0]["problem"] is None
    assert report["streams"][0]["codec"] == kind.replace("b-frames", "h264")
    decoder = next(one for one in report["choices"] if one["subject"].startswith("decoder"))
    assert decoder["choice"] == ("software" if zerohop.device == "cpu" else "nvdec")


@pytest.mark.parametrize("spell", [str, functools.partial(quote, safe="")])
def test_an_awkward_password_works_and_is_never_shown(cpu, peers, camera_clip, tmp_path, spell):
    password = "s3cret@#/?+ 'word"
    hashed = base64.b64encode(hashlib.sha256(password.encode()).digest()).decode()
    server = peers.camera_server(f"sha256:{hashed}")
    peers.feed(server.url("yard"), camera_clip)
    right = server.url("yard", f"admin:{spell(password)}@")
    wrong = server.url("yard?token=s3cret", f"admin:{spell(password)}2@")
    outputs = ["-o", tmp_path / "out.csv", "--save-pipeline", tmp_path / "saved.json"]
    job = peers.run(cpu, f"right={right}", f"wrong={wrong}", *NO_MODEL, *outputs)
    assert job.await_frames(3, "right")[0]["source"] == server.url("yard", "admin:***@")
    until(lambda: "wrong: error[io.denied]" in job.said)
    job.finish()

    shown = [job.log, job.results, job.report_file, tmp_path / "out.csv", tmp_path / "saved.json"]
    texts = [path.read_text() for path in shown]
    for command in (["plan", right, *NO_MODEL], ["doctor", right], ["inspect", right]):
        result = program.call(*command)
        texts.append(result.stdout + result.stderr)
    assert [text for text in texts if "s3cret" in text or "'word" in text or "27word" in text] == []
    assert "error[misconfig.address]" in program.call("run", tmp_path / "saved.json").stderr


def test_a_camera_comes_back_in_another_size_and_codec(zerohop, peers, camera_clip):
    server = peers.camera_server()
    job = peers.run(zerohop, server.url("yard"), *NO_MODEL)
    until(lambda: "error[io.network]" in job.said)
    first = peers.feed(server.url("yard"), camera_clip)
    job.await_frames(5)
    first.end()
    peers.feed(server.url("yard"), camera_clip, "-s", "480x272", *encoder_for("mjpeg"))
    until(lambda: job.frames()[-1]["width"] == 480)
    report = job.finish()

    frames = job.frames()
    assert min(steps(frames, "frame")) > 0
    assert min(steps(frames, "time")) > 0
    assert {(frame["width"], frame["height"]) for frame in frames} == {(320, 192), (480, 272)}
    assert (report["streams"][0]["codec"], report["errors"]) == ("mjpeg", [])


def test_dead_silent_and_keyframeless_cameras_cost_nothing(cpu, peers, camera_clip):
    server = peers.camera_server()
    peers.feed(server.url("good"), camera_clip)
    peers.feed(server.url("bare"), camera_clip, "-c", "copy", "-bsf:v", "noise=drop=key")
    silent = peers.enter_context(socket.create_server(("127.0.0.1", 0), backlog=512))
    sources = [f"good={server.url('good')}", f"bare={server.url('bare')}"]
    for index in range(10):
        sources.append(f"dead{index}=rtsp://127.0.0.1:{free_port()}/")
        sources.append(f"mute{index}=rtsp://127.0.0.1:{silent.getsockname()[1]}/")
    job = peers.serve(cpu, *sources, *NO_MODEL, *PATIENT, "--timeout", "1.5")
    until(lambda: job.stream("bare")["state"] == "awaiting_keyframe")
    until(lambda: "no answer for 1.5 s" in (job.stream("mute9")["problem"] or ""))
    job.await_frames(10)
    before = job.holding()
    frames = job.await_frames(40)
    after = job.holding()

    assert {frame["name"] for frame in frames} == {"good"}
    assert set(steps(frames, "frame")) == {1}
    assert after[0] < before[0] + 1024
    # No decoder was opened for any of them.
    report = job.finish()
    decoders = [one["subject"] for one in report["choices"] if "decoder" in one["subject"]]
    assert decoders == [f"decoder for {server.url('good')}"]


@pytest.mark.parametrize("states_length", [True, False])
def test_http_mjpeg_is_timed_by_its_arrival(zerohop, peers, square_finder, states_length):
    class Camera(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:a@b:/c").decode():
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                self.send_header("Connection", "close")
                self.end_headers()
                return
            self.send_response(200)
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            for number in itertools.count():
                Image.fromarray(scenes.squares(number % 30)).save(jpeg := io.BytesIO(), "jpeg")
                length = f"Content-Length: {jpeg.tell()}\r\n" if states_length else ""
                head = f"--frame\r\nContent-Type: image/jpeg\r\n{length}\r\n"
                self.wfile.write(head.encode() + jpeg.getvalue() + b"\r\n")
                time.sleep(0.1)

    address = f"http://me:a@b:/c@127.0.0.1:{peers.web_server(Camera)}/video"
    frames = peers.run(zerohop, address, *square_finder, *PATIENT).await_frames(15)
    assert_shows_the_squares(frames[-1])
    assert steps(frames, "time") == pytest.approx(steps(frames, "capture_time"), abs=0.01)
    assert frames[-1]["time"] > 1


@pytest.mark.parametrize("name", ["video.mp4", "video.ts", "video.m3u8"])
def test_a_recording_on_the_web_is_read_whole(cpu, peers, clip, square_finder, tmp_path, name):
    options = {"video.mp4": ["-movflags", "faststart"], "video.m3u8": ["-hls_list_size", "0"]}
    scenes.ffmpeg("-i", clip, "-c", "copy", *options.get(name, []), tmp_path / name)
    address = f"http://127.0.0.1:{peers.web_server(serving(tmp_path))}/{name}"
    frames, expected = cpu.frames(address, *square_finder), cpu.frames(clip, *square_finder)
    assert [(one["time"], one["objects"]) for one in frames] == [
        (one["time"], one["objects"]) for one in expected
    ]


def test_a_missing_or_cut_recording_on_the_web_is_an_error(cpu, peers, clip, tmp_path):
    scenes.ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", tmp_path / "whole.mp4")
    whole = (tmp_path / "whole.mp4").read_bytes()

    class Cut(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path != "/cut.mp4" or self.headers["Range"] != "bytes=0-":
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(whole)))
            self.end_headers()
            return self.wfile.write(whole[:-300])

    port = peers.web_server(Cut)
    for name in ("missing.mp4", "cut.mp4"):
        result = cpu.attempt(f"http://127.0.0.1:{port}/{name}", *NO_MODEL)
        assert (result.returncode, "error[io.network]" in result.stderr) == (1, True), result.stderr


def test_live_hls_is_paced(cpu, peers, camera_clip, tmp_path):
    source = ["ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", camera_clip, "-c", "copy"]
    hls = ["-hls_time", "2", "-hls_flags", "temp_file", tmp_path / "live.m3u8"]
    peers.keep(Feeder([*source, *hls], peers.file("hls.log")))
    address = f"http://127.0.0.1:{peers.web_server(serving(tmp_path))}/live.m3u8"
    frames = peers.run(cpu, address, *NO_MODEL, *PATIENT).await_frames(45)
    assert set(steps(frames, "frame")) == {1}
    assert steps(frames, "time") == pytest.approx([0.1] * (len(frames) - 1), abs=1e-3)
    # A segment's twenty frames come at once.
    assert min(steps(frames, "capture_time")) > 0.05


@pytest.mark.parametrize("is_live", [True, False])
def test_a_late_segment_goes_on_from_when_it_came(cpu, peers, camera_clip, tmp_path, is_live):
    """Dated from when they were due, its frames would be dropped as too old."""
    hls = ["-hls_time", "2", "-hls_list_size", "0", "-hls_segment_filename", tmp_path / "%d.ts"]
    scenes.ffmpeg("-stream_loop", "2", "-i", camera_clip, "-c", "copy", *hls, tmp_path / "all.m3u8")
    whole = (tmp_path / "all.m3u8").read_text()
    unended = whole.removesuffix("#EXT-X-ENDLIST\n")
    playlist = tmp_path / "video.m3u8"
    playlist.write_text("".join(unended.partition("0.ts\n")[:2]) if is_live else whole)
    sent = {}

    class Late(serving(tmp_path)):
        @override
        def do_GET(self):
            if self.path == "/0.ts" and is_live:
                playlist.write_text(unended)
            if self.path == "/2.ts":
                time.sleep(0.5)
            sent[self.path] = time.time()
            super().do_GET()

    address = f"http://127.0.0.1:{peers.web_server(Late)}/video.m3u8"
    job = peers.run(cpu, address, *NO_MODEL, *PATIENT, *([] if is_live else ["--realtime"]))
    until(lambda: len(job.frames()) >= 50)
    frames = job.frames()[:50]
    assert [frame["frame"] for frame in frames] == list(range(50))
    assert frames[40]["capture_time"] > sent["/2.ts"]
    assert min(steps(frames[1:], "capture_time")) > 0.05


def test_live_hls_is_waited_for_when_its_encoder_stops(cpu, peers, camera_clip, tmp_path):
    source = ["ffmpeg", "-v", "error", "-re", "-stream_loop", "-1", "-i", camera_clip, "-c", "copy"]
    hls = ["-hls_time", "0.5", "-hls_flags", "temp_file", tmp_path / "live.m3u8"]
    encoder = peers.keep(Process([*source, *hls], peers.file("hls.log")))
    address = f"http://127.0.0.1:{peers.web_server(serving(tmp_path))}/live.m3u8"
    job = peers.run(cpu, address, *NO_MODEL)
    job.await_frames(5)
    encoder.end(signal.SIGINT)
    until(lambda: "no longer live" in job.said)
    encoder.start()
    job.await_frames(15)


def test_a_playlist_on_the_web_opens_no_file(cpu, peers, clip, tmp_path):
    scenes.ffmpeg("-i", clip, "-c", "copy", tmp_path / "private.ts")
    lines = ["#EXTM3U", "#EXT-X-TARGETDURATION:3", "#EXTINF:3,", "{}", "#EXT-X-ENDLIST", ""]
    for name, segment in [("web", "private.ts"), ("file", f"file://{tmp_path}/private.ts")]:
        (tmp_path / f"{name}.m3u8").write_text("\n".join(lines).format(segment))
    base = f"http://127.0.0.1:{peers.web_server(serving(tmp_path))}"
    job = peers.run(cpu, f"web={base}/web.m3u8", f"file={base}/file.m3u8", *NO_MODEL)
    until(lambda: "file: error[" in job.said and len(job.frames()) >= scenes.FRAMES)
    assert {frame["source"] for frame in job.frames()} == {f"{base}/web.m3u8"}


def test_https_needs_a_certificate_that_is_trusted(cpu, peers, clip, tmp_path):
    require_program("mosquitto")  # As OpenSSL's command, it comes with the build's packages.
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    scenes.ffmpeg("-i", clip, "-c", "copy", tmp_path / "video.mkv")
    address = f"https://localhost:{peers.web_server(serving(tmp_path), tls)}/video.mkv"

    assert "error[io.network]" in cpu.attempt(address, *NO_MODEL).stderr
    assert len(cpu.copy(address, "--insecure")) == scenes.FRAMES
    trusting = os.environ | {"SSL_CERT_FILE": str(certificate)}
    cpu.run(address, *NO_MODEL, env=trusting)


def test_a_missing_webcam_is_named_and_waited_for(cpu, peers):
    assert not Path("/dev/video63").exists()
    job = peers.run(cpu, "63", *NO_MODEL)
    until(lambda: "video63: error[" in job.said or job.child.poll() is not None)
    assert "cannot read '63' (No such file or directory)" in job.said or "V4L2" in job.said


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.ts", "clip.h264", "clip.avi"])
def test_a_loop_repeats_each_frame_and_its_time_goes_on(
    zerohop, clip, square_finder, tmp_path, name
):
    scenes.ffmpeg("-i", clip, "-c", "copy", tmp_path / name)
    once = zerohop.frames(tmp_path / name, *square_finder)
    frames = zerohop.frames(tmp_path / name, *square_finder, "--loop", "--max-frames", "75")
    assert [frame["objects"] for frame in frames] == [frame["objects"] for frame in once * 3][:75]
    assert [frame["frame"] for frame in frames] == list(range(75))
    assert steps(frames, "time") == pytest.approx([once[1]["time"]] * 74, abs=1e-3)
    assert "capture_time" not in frames[0]


def test_a_file_or_a_picture_stands_in_for_a_camera(zerohop, camera_clip, still):
    frames = zerohop.copy(
        camera_clip, still, "--realtime", "--loop", "--max-frames", "12", *PATIENT
    )
    for name, interval in [("camera", 0.1), ("squares", 0.04)]:
        own = [frame for frame in frames if frame["name"] == name]
        # The first frame waits for its decoder to open.
        assert steps(own[1:], "capture_time") == pytest.approx([interval] * 10, abs=0.02)


def test_under_overload_the_newest_frames_win_fairly(cpu, peers, tmp_path):
    toy_models.slow_detector(tmp_path / "slow.onnx")
    pictures = [scenes.squares(frame) for frame in range(scenes.FRAMES)]
    for rate in (100, 200):
        scenes.write_video(
            tmp_path / f"{rate}.mp4", pictures, "-bf", "0", "-g", "5", rate=str(rate)
        )
    sources = [tmp_path / f"{rate}.mp4" for rate in (100, 200, 200)]
    job = peers.run(
        cpu, *sources, "--model", tmp_path / "slow.onnx", "--realtime", "--loop", "--batch", "2"
    )
    job.await_frames(30)
    lags = []
    for _ in range(20):
        lags.append(-job.await_frames(6)[-1]["capture_time"] + time.time())
    report = job.finish()

    streams = report["streams"]
    assert max(one["frames"] for one in streams) - min(one["frames"] for one in streams) <= 8
    for stream in streams:
        numbers = [frame["frame"] for frame in job.frames(stream["name"])]
        assert len(numbers) == stream["frames"] < stream["dropped_frames"]
        assert numbers[-1] + 1 - len(numbers) <= stream["dropped_frames"]
    assert report["dropped_frames"] == sum(stream["dropped_frames"] for stream in streams)
    # Had frames waited in line, the last would be most of the run old.
    assert min(lags[-5:]) < report["run_seconds"] / 4


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["rtsp://"], "misconfig.address"),
        (["rtsp://admin:s3cret/yard"], "misconfig.address"),
        (["rtsp://127.0.0.1:99999/yard"], "misconfig.address"),
        (["ftp://me:s3cret@127.0.0.1/yard"], "misconfig.address"),
        (["a=rtsp://127.0.0.1:1/", "a=rtsp://127.0.0.1:1/"], "misconfig.name"),
        (["rtsp://127.0.0.1:1/", "--timeout", "0"], "misconfig.option"),
        (["rtsp://127.0.0.1:1/", "--decode", "hardware"], "codec.no_hardware"),
        (["-", "--loop"], "misconfig.option"),
    ],
)
def test_a_source_that_can_never_work_is_refused(cpu, tmp_path, arguments, code):
    result = cpu.attempt(*arguments, *NO_MODEL, "--report", tmp_path / "report.json", input="")
    assert f"error[{code}]" in result.stderr
    assert "s3cret" not in result.stderr + json.dumps(
        [path.read_text() for path in tmp_path.iterdir()]
    )
