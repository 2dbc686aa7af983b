"""Results and events over UDP, MQTT and Kafka."""

import json
import signal
import subprocess

import pytest

import program
from brokers import Kafka, Subscriber
from loopback import Process, free_port, require_program, until
from program import read_lines

LINES = ["--line", "64,0,64,192", "--line", "96,0,96,192", "--line", "208,0,208,192"]


def events_in(path):
    return read_lines(path.read_text()) if path.exists() else []


def without_repeats(messages):
    """MQTT delivers at least once."""
    return list({json.dumps(message): message for message in messages}.values())


@pytest.mark.parametrize("sending", ["all", "events", "results"])
def test_udp_carries_what_the_files_hold(cpu, peers, clip, square_finder, tmp_path, sending):
    port, datagrams = peers.udp_receiver()
    outputs = ["-o", f"udp://127.0.0.1:{port}", "--send", sending, "--events", tmp_path / "events"]
    frames = cpu.frames(clip, *square_finder, *LINES, *outputs)
    events = events_in(tmp_path / "events")
    assert len(events) == 3
    frames, events = frames * (sending != "events"), events * (sending != "results")

    until(lambda: len(datagrams) >= len(frames) + len(events))
    messages = [json.loads(datagram) for datagram in datagrams]
    assert [message for message in messages if "event" in message] == events
    assert [message for message in messages if "event" not in message] == frames


def test_mqtt_has_a_topic_for_each_stream_and_kind(zerohop, peers, clip, square_finder, tmp_path):
    require_program("mosquitto")
    password, passwords = "s3cret@#/word", tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "me", password], check=True)
    broker = peers.broker(f"password_file {passwords}", "allow_anonymous false")
    reader = Subscriber(peers, broker, "me", password)
    (tmp_path / "a+#.mp4").symlink_to(clip)
    outputs = [
        "-o",
        f"mqtt://me:{password}@127.0.0.1:{broker.port}/my/site",
        "--events",
        tmp_path / "events",
    ]
    result = zerohop.run(tmp_path / "a+#.mp4", *square_finder, *LINES, *outputs, "-o", "-")

    frames, events = read_lines(result.stdout), events_in(tmp_path / "events")
    until(lambda: len(reader.messages) >= len(frames) + len(events))
    assert reader.of("my/site/a~2B~23/results") == frames
    assert reader.of("my/site/a~2B~23/events") == events
    assert "s3cret" not in result.stderr

    refused = peers.run(
        zerohop,
        clip,
        "--loop",
        "--realtime",
        *square_finder,
        "-o",
        f"mqtt://me:no@127.0.0.1:{broker.port}",
    )
    until(lambda: "error[io.denied]" in refused.said)


def test_events_outlast_an_mqtt_outage(cpu, peers, camera_clip, square_finder, tmp_path):
    broker = peers.broker("persistence true", f"persistence_location {tmp_path}/")
    reader = Subscriber(peers, broker)
    outputs = [
        "-o",
        f"mqtt://127.0.0.1:{broker.port}",
        "--send",
        "events",
        "--events",
        tmp_path / "events",
    ]
    job = peers.run(cpu, camera_clip, "--loop", "--realtime", *square_finder, *LINES, *outputs)
    until(lambda: reader.messages)
    broker.end(signal.SIGTERM)
    before = len(events_in(tmp_path / "events"))
    until(lambda: len(events_in(tmp_path / "events")) >= before + 3)
    broker.start()
    report = job.finish()

    events = events_in(tmp_path / "events")
    until(lambda: len(without_repeats(reader.of("zerohop/camera/events"))) >= len(events))
    assert without_repeats(reader.of("zerohop/camera/events")) == events
    assert (report["deliveries"][0]["lost"], report["errors"]) == (0, [])


def test_events_outlast_a_kafka_outage(cpu, peers, camera_clip, square_finder, tmp_path):
    kafka = Kafka(peers, "site.cameras")
    outputs = [
        "-o",
        f"kafka://{kafka.address}/site.cameras?linger.ms=1",
        "--events",
        tmp_path / "events",
    ]
    job = peers.run(cpu, camera_clip, "--loop", "--realtime", *square_finder, *LINES, *outputs)
    until(kafka.read)
    kafka.set_up(False)
    job.await_frames(30)
    assert "error[io.network]" in job.said
    kafka.set_up(True)
    report = job.finish()

    events, frames = events_in(tmp_path / "events"), job.frames()
    until(lambda: len(kafka.read()) >= len(events) + len(frames))
    assert {key for key, _ in kafka.records} == {"camera"}
    assert [message for _, message in kafka.records if "event" in message] == events
    assert [message for _, message in kafka.records if "event" not in message] == frames
    assert report["deliveries"][0]["sent"] == len(events) + len(frames)


def test_a_full_buffer_keeps_events_and_counts_the_loss(
    cpu, peers, camera_clip, square_finder, tmp_path
):
    broker = peers.broker("persistence true", f"persistence_location {tmp_path}/")
    reader = Subscriber(peers, broker)
    broker.end(signal.SIGTERM)
    saved, events = tmp_path / "saved.json", tmp_path / "events"
    outputs = [
        "-o",
        f"mqtt://127.0.0.1:{broker.port}",
        "--events",
        events,
        "--save-pipeline",
        saved,
    ]
    assert program.call("plan", camera_clip, *square_finder, *LINES, *outputs).returncode == 0
    saved.write_text(saved.read_text().replace(str(16 << 20), "2000"))
    job = peers.keep(
        Process(
            [program.PATH, "run", saved, "--report", tmp_path / "report.json"], peers.file("log")
        )
    )
    until(lambda: len(events_in(events)) == 3)
    broker.start()

    assert job.child.wait(30) == 1
    assert "error[io.undelivered]" in job.said
    (delivery,) = json.loads((tmp_path / "report.json").read_text())["deliveries"]
    until(lambda: len(reader.messages) >= delivery["sent"])
    assert reader.of("zerohop/camera/events") == events_in(events)
    assert (delivery["lost"] + delivery["sent"], delivery["lost_events"]) == (33, 0)
    assert delivery["lost"] > 10
    assert reader.of("zerohop/camera/results")[-1]["frame"] == 29


@pytest.mark.parametrize("scheme", ["mqtt", "kafka"])
def test_a_broker_that_never_comes_ends_in_an_error(cpu, clip, square_finder, scheme):
    require_program("mosquitto")
    result = cpu.attempt(
        clip, *square_finder, *LINES, "-o", f"{scheme}://127.0.0.1:{free_port()}", "-o", "-"
    )
    assert len(read_lines(result.stdout)) == 30
    assert (result.returncode, "33 of 33 messages" in result.stderr) == (1, True)
    assert "3 of them events" in result.stderr


@pytest.mark.parametrize(
    "address",
    [
        "udp://127.0.0.1",
        "rtp://127.0.0.1",
        "mqtt://127.0.0.1:1/a/+/b",
        "kafka://127.0.0.1:1/a b",
        "kafka://127.0.0.1:1/a?no.such.setting=1",
    ],
)
def test_an_address_that_can_never_work_is_refused(cpu, still, address):
    require_program("mosquitto")
    result = cpu.attempt(still, "--backend", "passthrough", "-o", address)
    assert "error[misconfig.address]" in result.stderr
