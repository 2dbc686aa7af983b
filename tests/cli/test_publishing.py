"""Video over RTSP and RTP, with FFmpeg and ffprobe as the clients."""

import json
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest

import scenes
from loopback import PATIENCE, free_port, free_udp_ports, is_listening, require_program, until

TOKEN = "0123456789abcdef-token"
LINE = ["--line", "300,0,300,192"]


def probe(url):
    """The video track, or None if the server refuses."""
    command = ["ffprobe", "-v", "quiet", "-rtsp_transport", "tcp", "-analyzeduration", "100000"]
    command += ["-fpsprobesize", "0", "-of", "json", "-show_streams", url]
    result = subprocess.run(command, capture_output=True, timeout=PATIENCE)
    return json.loads(result.stdout)["streams"][0] if result.returncode == 0 else None


def watch(source, count, pixels="rgb24"):
    options = (
        ["-rtsp_transport", "tcp"]
        if str(source).startswith("rtsp")
        else ["-protocol_whitelist", "file,udp,rtp"]
    )
    output = [
        "-frames:v",
        count,
        "-vsync",
        "passthrough",
        "-pix_fmt",
        pixels,
        "-f",
        "rawvideo",
        "-",
    ]
    raw = scenes.ffmpeg(
        *options, "-analyzeduration", "100000", "-fpsprobesize", "0", "-i", source, *output
    )
    return np.frombuffer(raw, np.uint8).reshape(count, -1, 320, *([3] if pixels == "rgb24" else []))


def shows_the_line(picture):
    red, green, blue = picture[60, 300].astype(int)
    return min(red, green) > blue + 80


def is_untouched(received, source):
    original = [picture.tobytes() for picture in watch(source, scenes.FRAMES, "yuv420p")]
    places = [original.index(picture.tobytes()) for picture in received]
    return set(np.diff(places) % scenes.FRAMES) == {1}


def test_annotated_video_reaches_a_server_that_comes_and_goes(
    zerohop, peers, camera_clip, square_finder
):
    server = peers.camera_server()
    server.end()
    job = peers.run(zerohop, camera_clip, "--loop", *square_finder, *LINE, "-o", server.url("out"))
    job.await_frames(10)
    until(lambda: "cannot publish" in job.said)
    for _ in range(2):
        server.start()
        assert until(lambda: probe(server.url("out")))["codec_name"] == "h264"
        assert shows_the_line(watch(server.url("out"), 2)[-1])
        server.end()
    job.await_frames(3)
    (delivery,) = job.finish()["deliveries"]
    assert delivery["sent"] > 0


def test_a_frozen_server_holds_no_frame_up(cpu, peers, tmp_path):
    if not scenes.ffmpeg_has("encoders", "libx264"):
        pytest.skip("OpenH264 cannot encode noise at this rate")
    noise = np.random.default_rng(0).integers(0, 256, (10, 480, 640, 3), np.uint8)
    scenes.write_video(tmp_path / "noise.mp4", list(noise), "-b:v", "100M", "-g", "5", rate="25")
    server = peers.camera_server()
    options = ["--loop", "--backend", "passthrough", "--passthrough", "-o", server.url("out")]
    job = peers.run(cpu, tmp_path / "noise.mp4", *options)
    until(lambda: "is publishing" in server.said)
    server.freeze()
    job.await_frames(75)
    assert job.finish()["deliveries"][0]["sent"] < len(job.frames())


@pytest.mark.parametrize("from_camera", [False, True])
def test_passthrough_sends_the_very_frames(cpu, peers, square_finder, tmp_path, from_camera):
    source = tmp_path / "yard.mp4"
    scenes.write_video(source, [scenes.squares(frame) for frame in range(30)], "-g", "6")
    server = peers.camera_server()
    if from_camera:
        peers.feed(server.url("yard"), source)
    inputs = [server.url("yard")] if from_camera else [source, "--loop"]
    peers.run(cpu, *inputs, *square_finder, *LINE, "--passthrough", "-o", server.url("out"))
    until(lambda: probe(server.url("out")))
    assert is_untouched(watch(server.url("out"), 12, "yuv420p"), source)


@pytest.mark.parametrize("options", [[], ["--passthrough"]])
def test_rtp_timestamps_are_the_results_times(
    zerohop, peers, clip, square_finder, tmp_path, options
):
    port, datagrams = peers.udp_receiver()
    output = ["-o", f"rtp://127.0.0.1:{port}", "--sdp", tmp_path / "out.sdp", "--max-lag", "2"]
    frames = zerohop.frames(clip, *square_finder, *options, *output)

    def last_of_each_frame():
        return [struct.unpack(">I", one[4:8])[0] for one in datagrams if one[1] & 0x80]

    until(lambda: len(last_of_each_frame()) >= len(frames))
    assert {round(frame["time"] * 90000) for frame in frames} <= set(last_of_each_frame())
    assert f"m=video {port} RTP/AVP" in (tmp_path / "out.sdp").read_text()


def test_a_player_opens_each_streams_sdp_file(
    cpu, peers, camera_clip, still, square_finder, tmp_path
):
    output = ["-o", f"rtp://127.0.0.1:{free_udp_ports(4)}"]
    peers.run(cpu, camera_clip, still, "--loop", *square_finder, *LINE, *output, cwd=tmp_path)
    for name in ("stream-camera.sdp", "stream-squares.sdp"):
        until((tmp_path / name).exists)
        assert shows_the_line(watch(tmp_path / name, 2)[-1])


def test_a_live_mosaic_is_published_as_one_stream(zerohop, peers, camera_clip, square_finder):
    server = peers.camera_server()
    inputs = [camera_clip, camera_clip, f"rtsp://127.0.0.1:{free_port()}/dead", "--loop"]
    mosaic = ["--mosaic", "--mosaic-size", "320x192", "-o", server.url("wall")]
    peers.run(zerohop, *inputs, *square_finder, *mosaic)
    until(lambda: probe(server.url("wall")))
    picture = watch(server.url("wall"), 2)[-1]
    levels = [picture[y, x].mean() for x, y in [(154, 6), (314, 6), (80, 140)]]
    assert levels == pytest.approx([60, 60, 0], abs=10)


def test_nothing_published_is_an_error(cpu, still):
    result = cpu.attempt(
        still, "--backend", "passthrough", "-o", f"rtsp://127.0.0.1:{free_port()}/x"
    )
    assert (result.returncode, "error[io.undelivered]" in result.stderr) == (1, True)


def children_of(process):
    tasks = Path(f"/proc/{process.child.pid}/task").glob("*/children")
    return [int(word) for path in tasks for word in path.read_text().split()]


def test_its_own_rtsp_server_needs_the_token_and_ends_with_it(
    cpu, peers, camera_clip, square_finder, tmp_path
):
    require_program("mediamtx")
    port = free_port()
    options = [
        "--loop",
        "--serve-rtsp",
        "--rtsp-listen",
        f"127.0.0.1:{port}",
        *square_finder,
        *LINE,
    ]
    variables = os.environ | {"ZEROHOP_TOKEN": TOKEN, "TMPDIR": str(tmp_path)}
    job = peers.run(cpu, camera_clip, *options, env=variables)
    url = f"rtsp://zerohop:{TOKEN}@127.0.0.1:{port}/camera"
    until(lambda: probe(url))
    assert shows_the_line(watch(url, 2)[-1])
    assert probe(f"rtsp://127.0.0.1:{port}/camera") is None
    intruder = ["ffmpeg", "-v", "quiet", "-i", camera_clip, "-c", "copy", "-f", "rtsp"]
    assert subprocess.run([*intruder, "-rtsp_transport", "tcp", url]).returncode != 0

    second = cpu.attempt(camera_clip, *options)
    assert "error[resource.port]" in second.stderr

    (server,) = children_of(job)
    os.kill(server, 9)
    until(lambda: children_of(job) not in ([], [server]) and probe(url))
    job.finish()
    assert not is_listening(port)
    assert TOKEN not in job.said + job.report_file.read_text()
    assert list(tmp_path.glob("zerohop-*")) == []

    killed = peers.run(cpu, camera_clip, *options, env=variables)
    killed.await_frames(1)
    killed.end()
    until(lambda: not is_listening(port))


def test_rtcp_tells_a_reader_each_frames_capture_time(cpu, peers, camera_clip, square_finder):
    require_program("mediamtx")
    port = free_port()
    serving = ["--passthrough", "--serve-rtsp", "--rtsp-listen", f"127.0.0.1:{port}"]
    options = [*square_finder, "--max-lag", "2"]
    first = peers.run(cpu, camera_clip, "--loop", *options, *serving)
    second = peers.run(cpu, f"rtsp://127.0.0.1:{port}/camera", *options)
    # MediaMTX sends a reader its first report within ten seconds.
    received = second.await_frames(130)[-10:]
    sent = first.frames()
    for frame in received:
        nearest = min(
            sent, key=lambda one, frame=frame: abs(one["capture_time"] - frame["capture_time"])
        )
        assert nearest["objects"] == frame["objects"]


def test_rtsp_beyond_loopback_needs_a_token(cpu, camera_clip):
    result = cpu.attempt(
        camera_clip, "--backend", "passthrough", "--serve-rtsp", "--rtsp-listen", "0.0.0.0:8554"
    )
    assert (result.returncode, "there is no token" in result.stderr) == (2, True)
