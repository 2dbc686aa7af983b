import os
from collections import Counter
from pathlib import Path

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
