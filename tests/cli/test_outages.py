"""Fifty outages of a camera server and of a broker, in one run."""

import itertools
import random
import time

import pytest

from loopback import until
from program import read_lines

ROUNDS = 50
TIMEOUT = 1


def test_streams_come_back_and_nothing_grows(cpu, peers, camera_clip, square_finder, tmp_path):
    steady, flaky, broker = peers.camera_server(), peers.camera_server(), peers.broker()
    sources = []
    for name, server in [("steady", steady), ("flaky", flaky)]:
        peers.feed(server.url("yard"), camera_clip)
        sources += [f"{name}{index}={server.url('yard')}" for index in range(2)]
    options = ["--timeout", TIMEOUT, "--max-lag", "2", "--line", "96,0,96,192", "--send", "events"]
    outputs = ["-o", f"mqtt://127.0.0.1:{broker.port}", "--events", tmp_path / "events"]
    job = peers.run(cpu, *sources, *square_finder, *options, *outputs)
    job.await_frames(10, "flaky1")

    chance, recoveries, held, breaks = random.Random(0), [], [], 0
    for _ in range(ROUNDS):
        killed = [one for one in (flaky, broker) if chance.random() < 0.5]
        for one in (flaky, broker):
            one.end() if one in killed else one.freeze()
        time.sleep(seconds := chance.choice([0.2, 0.6, 1.5 * TIMEOUT]))
        breaks += flaky in killed or seconds > TIMEOUT
        for one in (broker, flaky):
            one.start() if one in killed else one.thaw()

        back = time.time()
        for name in ("flaky0", "flaky1"):
            until(lambda name=name, back=back: job.frames(name)[-1]["capture_time"] > back)
        recoveries.append(time.time() - back)
        held.append(job.holding())
    report = job.finish()
    print(f"back after {max(recoveries):.1f} s at most; kB, threads, descriptors: {held}")

    assert max(recoveries) < 5
    streams = {stream["name"]: stream for stream in report["streams"]}
    assert streams["flaky0"]["connections"] > breaks > ROUNDS / 3
    for name in ("steady0", "steady1"):
        times = [frame["time"] for frame in job.frames(name)][5:]
        gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
        assert gaps == pytest.approx([0.1] * len(gaps), abs=1e-3)
        assert (streams[name]["dropped_frames"], streams[name]["connections"]) == (0, 1)

    # What it holds swings with each decoder that opens, and a leak would raise the floor.
    (early_kb, *early), (late_kb, *late) = (
        [min(column) for column in zip(*rounds, strict=True)] for rounds in (held[5:20], held[35:])
    )
    assert late_kb <= 1.05 * early_kb
    assert all(now <= before + 1 for now, before in zip(late, early, strict=True))

    events = read_lines((tmp_path / "events").read_text())
    assert (report["deliveries"][0]["sent"], report["deliveries"][0]["lost"]) == (len(events), 0)
    assert broker.said.count("Received PUBLISH") >= len(events) > ROUNDS
