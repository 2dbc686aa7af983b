"""A short form of bench/endurance.py."""

from pathlib import Path

import endurance
import program
from harness import Zerohop


def test_long_videos_and_many_runs_leave_nothing_behind(zerohop, clip, square_finder, tmp_path):
    build = Zerohop(Path(program.PATH).parents[1], zerohop.device, cache=zerohop.cache)
    job = endurance.Job(build, clip, square_finder[1], tmp_path)
    figures = endurance.measure(job, frames=300, run_frames=30, runs=100)

    assert figures["long video"]["frames"] == 3000
    assert all(endurance.judge(figures).values()), figures
