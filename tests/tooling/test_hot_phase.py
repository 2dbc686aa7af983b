import os
from collections import Counter
from pathlib import Path

import pytest

from harness import execute, read_json
from hot_phase import Counts, heap_counter, judge, own_allocations

PROGRAM = os.environ.get("ZEROHOP_PROGRAM", Path(__file__).parents[2] / "build/bin/zerohop")
BUILD = Path(PROGRAM).resolve().parents[1]


def test_a_program_that_allocates_for_each_frame_fails_the_audit(tmp_path):
    def count_control(frames):
        result = tmp_path / "heap.json"
        control = BUILD / "tests/zerohop_heap_control"
        execute(control, frames, environment=heap_counter(BUILD, result))
        return Counts(frames, 0, Counter(read_json(result)), Counter())

    short, long = count_control(100), count_control(200)
    assert own_allocations(long.heap) - own_allocations(short.heap) == 4 * 100
    assert judge(short, long) == {"no heap allocation of our own": False}


@pytest.mark.parametrize(
    ("growth", "failures"),
    [
        ({}, []),
        ({"bytes_to_host": 100 * 150}, []),  # A JPEG for each frame.
        ({"bytes_to_host": 100 * 1000}, ["no raw pixels among the bytes to host"]),
        ({"bytes_to_device": 100 * 1000}, ["no raw pixels among the bytes to device"]),
        ({"device_allocations": 1}, ["no device allocations"]),
        ({"pinned_allocations": 1}, ["no pinned allocations"]),
        ({"lost_records": 1}, ["no record was lost"]),
    ],
)
def test_only_what_grows_with_the_frames_counts_against_a_gpu(growth, failures):
    start_up = Counter(device_allocations=50, pinned_allocations=5, bytes_to_device=10**8)
    heap = Counter({"libzerohop.so": 900})
    short = Counts(100, 1000, heap, start_up)
    long = Counts(200, 1000, heap + Counter({"libavutil.so.57": 700}), start_up + Counter(growth))
    assert [check for check, passed in judge(short, long).items() if not passed] == failures
