import os
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest

from harness import Zerohop, execute, loop_clip, read_json
from hot_phase import Counts, count, heap_counter, judge, own_allocations

PROGRAM = os.environ.get("ZEROHOP_PROGRAM", Path(__file__).parents[2] / "build/bin/zerohop")
BUILD = Path(PROGRAM).resolve().parents[1]


@pytest.fixture
def detector(tmp_path):
    """A network shaped like YOLOv8 that finds the same three boxes in every frame."""
    answer = np.zeros((1, 84, 84), np.float32)
    for index in range(3):
        answer[0, :5, index] = [12 + 20 * index, 32, 16, 24, 0.9]
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        detector (float[1, 3, 64, 64] images) => (float[1, 84, 84] output0) {
            mean = ReduceMean<keepdims = 0>(images)
            zero = Sub(mean, mean)
            output0 = Add(answer, zero)
        }
    """)
    model.graph.initializer.append(onnx.numpy_helper.from_array(answer, "answer"))
    onnx.save(model, tmp_path / "detector.onnx")
    return tmp_path / "detector.onnx"


@pytest.mark.parametrize("jpegs", [False, True])
def test_steady_video_makes_no_heap_allocation_of_our_own(tmp_path, detector, jpegs):
    clip = tmp_path / "clip.mp4"
    execute("ffmpeg", "-f", "lavfi", "-i", "testsrc2=size=160x120", "-frames:v", 50, clip)
    zerohop = Zerohop(BUILD, "cpu")
    job = ["--model", detector, "--track"]
    assert zerohop.run(clip, *job)["objects"] > 100

    short, long = (
        count(zerohop, [loop_clip(clip, frames, tmp_path / f"{frames}.mp4"), *job], jpegs)
        for frames in (200, 400)
    )
    assert (short.frames, long.frames) == (200, 400)
    assert own_allocations(long.heap) == own_allocations(short.heap) > 0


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
