"""gst: inputs and outputs, against FFmpeg's reading of the same files."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import scenes
from loopback import free_udp_ports, require_extra, until

PASSTHROUGH = ["--backend", "passthrough"]
TO_MKV = "jpegenc quality=98 ! matroskamux ! filesink location="


@pytest.fixture(scope="module", autouse=True)
def _plugin():
    require_extra("gstreamer")


@pytest.fixture(scope="module")
def uneven(clip, tmp_path_factory):
    """Motion JPEG whose frames come ever later."""
    path = tmp_path_factory.mktemp("media") / "uneven.mkv"
    timing = [
        "-vf",
        "settb=1/1000,setpts=N*40+N*N",
        "-fps_mode",
        "passthrough",
        "-enc_time_base",
        "1/1000",
    ]
    scenes.ffmpeg("-i", clip, *timing, "-c:v", "mjpeg", "-q:v", "2", path)
    return path


def reading(path):
    return f"gst:filesrc location={path} ! matroskademux ! jpegdec"


def test_every_frame_comes_with_its_time_and_its_objects(zerohop, uneven, square_finder):
    frames = zerohop.frames(reading(uneven), *square_finder)
    assert [one["time"] for one in frames] == pytest.approx(scenes.probe(uneven)[1], abs=1e-4)
    for bridged, own in zip(frames, zerohop.frames(uneven, *square_finder), strict=True):
        boxes = [sorted(one["box"] for one in frame["objects"]) for frame in (bridged, own)]
        assert boxes[0]
        np.testing.assert_allclose(*boxes, atol=16)


def test_an_output_keeps_the_times_and_the_colours(zerohop, uneven, tmp_path):
    zerohop.run(uneven, *PASSTHROUGH, "-o", f"gst:{TO_MKV}{tmp_path}/out.mkv")
    assert scenes.probe(tmp_path / "out.mkv")[1] == pytest.approx(scenes.probe(uneven)[1], abs=1e-3)
    written, read = (scenes.first_picture(one, tmp_path) for one in (tmp_path / "out.mkv", uneven))
    assert np.abs(written.astype(int) - read).mean() < 1


@pytest.mark.parametrize(
    "caps",
    [
        "I420,colorimetry=bt709",
        "NV12,colorimetry=bt601",
        "YV12,colorimetry=bt2020",
        "YUY2,colorimetry=1:4:0:0",
        "Y444",
        "BGRx",
        "ARGB",
        "RGB",
        "P010_10LE",
    ],
)
def test_pixels_of_any_format_and_an_odd_size_go_in_and_out(zerohop, caps, tmp_path):
    picture = scenes.patches(321, 241)
    scenes.write_image(tmp_path / "in.png", picture)
    decoded = f"gst:filesrc location={tmp_path}/in.png ! pngdec"
    source = f"{decoded} ! videoconvert ! video/x-raw,format={caps}"
    outputs = ["-o", f"{tmp_path}/own/", "-o", f"gst:pngenc ! filesink location={tmp_path}/out.png"]
    zerohop.run(source, *PASSTHROUGH, *outputs)
    # Each of GStreamer's conversions loses a few levels.
    for name, tolerance in [("own/000000.jpg", 5), ("out.png", 8)]:
        scenes.assert_same_patches(scenes.read_image(tmp_path / name), picture, tolerance)


def test_a_string_with_its_own_ends_is_taken_as_it_is(cpu, tmp_path):
    caps = "video/x-raw,format=GRAY8,framerate=2/1"
    source = f"gst:videotestsrc num-buffers=4 ! {caps} ! appsink drop=false"
    sink = f"gst:appsrc ! filesink location={tmp_path}/out.raw"
    assert [one["time"] for one in cpu.copy(source, "-o", sink)] == [0, 0.5, 1, 1.5]
    assert (tmp_path / "out.raw").stat().st_size == 4 * 320 * 240


def test_several_streams_need_a_name_which_adds_no_element(cpu, clip, tmp_path):
    odd = shutil.copy(clip, tmp_path / "a ! b.mp4")
    result = cpu.attempt(clip, odd, *PASSTHROUGH, "-o", f"gst:{TO_MKV}{tmp_path}/out.mkv")
    assert (result.returncode, "{name}" in result.stderr) == (2, True)
    cpu.run(clip, odd, *PASSTHROUGH, "-o", f"gst:{TO_MKV}{tmp_path}/{{name}}.mkv")
    for name in ("squares", "a~20~21~20b"):
        assert scenes.count_frames(tmp_path / f"{name}.mkv") == scenes.FRAMES


def test_a_recording_is_repeated_with_rising_times(cpu):
    source = "gst:videotestsrc num-buffers=3 ! video/x-raw,framerate=10/1"
    frames = cpu.copy(source, "--loop", "--max-frames", "8")
    assert [one["time"] for one in frames] == pytest.approx([frame / 10 for frame in range(8)])


def test_a_live_source_is_a_camera_that_comes_back(cpu, peers, camera_clip):
    port = free_udp_ports(2)
    caps = "application/x-rtp,encoding-name=JPEG,clock-rate=90000"
    source = f"gate=gst:udpsrc address=127.0.0.1 port={port} caps={caps} ! rtpjpegdepay ! jpegdec"
    sending = [camera_clip, "--realtime", "--loop", *PASSTHROUGH, "-o"]
    sending.append(f"gst:jpegenc ! rtpjpegpay ! udpsink host=127.0.0.1 port={port} sync=false")
    camera = peers.run(cpu, *sending)
    camera.await_frames(1)
    job = peers.run(cpu, source, *PASSTHROUGH, "--timeout", "2")
    assert "capture_time" in job.await_frames(3, "gate")[-1]
    camera.end()
    until(lambda: "gave no frame" in job.said)
    peers.run(cpu, *sending)
    job.await_frames(3)
    (stream,) = job.finish()["streams"]
    assert stream["connections"] >= 2
    assert (np.diff([one["time"] for one in job.frames()]) > 0).all()


@pytest.mark.parametrize(
    ("source", "output", "code", "quoted"),
    [
        ("nosuchsrc", None, "resource.element", 'no element "nosuchsrc"'),
        ("videotestsrc", "nosuchenc ! fakesink", "resource.element", 'no element "nosuchenc"'),
        ("audiotestsrc", None, "codec.negotiation", "could not link"),
        ("videotestsrc", "vorbisenc ! fakesink", "codec.negotiation", "could not link"),
        (
            "audiotestsrc ! wavenc ! wavparse ! identity",
            None,
            "codec.negotiation",
            "could not link",
        ),
        ("videotestsrc", "video/x-raw,width=7 ! fakesink", "codec.negotiation", "not-negotiated"),
        ("filesrc location=none.mkv ! matroskademux ! jpegdec", None, "io.gstreamer", "none.mkv"),
        ("videotestsrc", "jpegenc ! filesink location=none/a", "io.gstreamer", "Could not open"),
        ("videotestsrc colour=red", None, "misconfig.option", 'no property "colour"'),
        ("", None, "misconfig.option", "no element"),
    ],
)
def test_a_failure_has_a_code_and_quotes_gstreamer(cpu, tmp_path, source, output, code, quoted):
    outputs = ["-o", f"gst:{output}"] if output else []
    result = cpu.attempt(
        f"gst:{source}", *PASSTHROUGH, "--max-frames", "30", *outputs, cwd=tmp_path
    )
    assert result.returncode != 0
    assert (f"error[{code}]" in result.stderr, quoted in result.stderr) == (True, True), (
        result.stderr
    )


def test_passwords_stay_out_of_errors(cpu):
    secrets = 'location=rtsp://me:secret@127.0.0.1:1/a user-pw=secret proxy-pw = "a secret"'
    said = cpu.attempt(f"gst:nosuchsrc {secrets}", *PASSTHROUGH).stderr
    assert ("user-pw=***" in said, "secret" in said) == (True, False)


def test_a_servers_client_cannot_start_a_pipeline(cpu, peers, square_finder, tmp_path):
    service = peers.serve(cpu, *square_finder, "--media-root", tmp_path)
    until(lambda: service.call("GET", "/readyz")[0] == 200)
    status, body = service.call("POST", "/api/streams", {"source": "gst:videotestsrc"})
    assert (status, "io.denied" in str(body)) == (403, True)


def test_nothing_heavy_is_loaded_until_it_is_used(cpu, clip, square_finder):
    def loaded(source):
        said = cpu.run(
            source, *square_finder, "--max-frames", "1", env=os.environ | {"LD_DEBUG": "libs"}
        )
        return {
            Path(line.split()[-1]).name.split(".")[0]
            for line in said.stderr.splitlines()
            if "calling init" in line
        }

    assert "libgstreamer-1" in loaded("gst:videotestsrc")
    assert not loaded(clip) & {"libgstreamer-1", "libzerohop_gstreamer", "libcurl"}
