"""Waiting, Ctrl-C, and the ends of runs and of Python."""

import os
import signal
import threading
from pathlib import Path

import pytest

import scenes
import zerohop
from loopback import until
from raising import fails_with
from zerohop import Graph, nodes

START = """
import os, sys, threading, time
import numpy, zerohop
from zerohop import Graph, nodes
clip, model = sys.argv[1:]
endless = nodes.VideoInput(clip, loop=True)
picture = numpy.zeros((8, 8, 3), numpy.uint8)
"""


def threads():
    return len(list(Path("/proc/self/task").iterdir()))


@pytest.mark.parametrize("wait", [next, zerohop.Run.wait])
def test_other_threads_run_while_one_waits(wait):
    run = Graph(nodes.Input(), nodes.Output()).build(device="cpu")
    ended = []
    waiter = threading.Thread(target=lambda: ended.append(wait(run)))
    waiter.start()
    waiter.join(0.2)
    assert waiter.is_alive()
    run.push(scenes.squares(0))
    run.close_input()
    waiter.join()
    assert ended[0]


def test_closing_from_another_thread_ends_a_loop():
    run = Graph(nodes.Input(), nodes.Output()).build(device="cpu")
    threading.Timer(0.1, run.stop).start()
    assert list(run) == []
    run.close()
    assert (run.pull(), run.wait(), run.push(scenes.squares(0))) == (None, True, "closed")


def test_leaving_a_with_block_finishes_what_was_pushed(tmp_path):
    with Graph(nodes.Input(), nodes.WriteVideo(tmp_path / "out.mp4")).build() as run:
        for frame in range(scenes.FRAMES):
            run.push(scenes.squares(frame))
    assert scenes.count_frames(tmp_path / "out.mp4") == scenes.FRAMES


def test_leaving_one_raises_an_error_that_is_untold_and_no_other():
    graph = Graph(nodes.Input(), lambda frame: 1 / 0, nodes.Output())
    with fails_with("runtime.node_failed"), graph.build() as run:
        run.push(scenes.squares(0))
    with graph.build() as run:
        run.push(scenes.squares(0))
        with fails_with("runtime.node_failed"):
            run.pull()


def test_a_run_that_is_dropped_or_stopped_by_its_own_node_frees_its_threads(clip, model):
    zerohop.run(clip, model, device="cpu").wait()
    before = threads()
    for _ in zerohop.run(nodes.VideoInput(clip, loop=True), model, device="cpu"):
        break
    assert threads() <= before

    own = []
    own.append(
        Graph(nodes.VideoInput(clip, loop=True), lambda _: own and own.pop().stop()).build(
            device="cpu"
        )
    )
    until(lambda: not own)
    zerohop.run(clip, model, device="cpu").wait()
    assert threads() <= before


@pytest.mark.parametrize(
    "waiting",
    [
        "next(Graph(nodes.Input(), nodes.Output()).build())",
        "list(zerohop.run(endless, model))",
        "zerohop.run(endless, model, then=[lambda frame: time.sleep(0.001)]).wait()",
        "run = Graph(nodes.Input(), nodes.Output()).build(); "
        "[run.push(picture) for _ in range(9999)]",
        "zerohop.Model(model).verify([clip] * 30, max_frames=9999, device='cpu')",
        "zerohop.Model(model).benchmark(seconds=9999, device='cpu')",
    ],
)
def test_ctrl_c_ends_a_wait(script, long_clip, squares_model, waiting):
    interrupt = "threading.Timer(0.7, os.kill, [os.getpid(), 2]).start()\n"
    process = script(START + interrupt + waiting, long_clip, squares_model)
    _, complaints = process.communicate(timeout=100)
    assert (process.returncode, complaints.splitlines()[-1]) == (
        -signal.SIGINT,
        "KeyboardInterrupt",
    )


@pytest.mark.parametrize(
    "left_open",
    [
        "run = zerohop.run(endless, model, images='device'); frame = next(run).image.__dlpack__()",
        "run = Graph(endless, zerohop.Model(model), "
        "lambda frame: run and frame.boxes.size).build()",
        "run = Graph(nodes.Input(), nodes.Output('loan')).build(); run.push(picture)",
        "model = zerohop.Model(model); model.predict(picture); cycle = [model]; cycle += [cycle]",
        "run = zerohop.run(endless, model); "
        "threading.Thread(target=lambda: [0 for _ in run], daemon=True).start()",
        "def again():\n while True: zerohop.Model(model).predict(picture, device='cpu')\n"
        "threading.Thread(target=again, daemon=True).start()",
    ],
)
def test_python_exits_cleanly_with_a_run_open(script, clip, squares_model, left_open):
    code = f"{START}run = True\n{left_open}\ntime.sleep(0.3)"
    for process in [script(code, clip, squares_model) for _ in range(3)]:
        assert (process.communicate(timeout=100), process.returncode) == (("", ""), 0)


def test_a_video_that_is_open_at_exit_plays(script, clip, squares_model, tmp_path, device):
    # A GPU's batches are larger, so the writer may be further behind.
    pulls = 90 if device == "cpu" else 400
    code = f"""{START}
run = zerohop.run(endless, model, output='out.mp4', device='{device}')
[next(run) for _ in range({pulls})]
"""
    assert script(code, clip, squares_model).wait(100) == 0
    assert scenes.count_frames(tmp_path / "out.mp4") >= 30


def test_a_forked_child_gets_an_error_and_exits(script, clip, squares_model):
    code = """
run = zerohop.run(endless, model, device='cpu')
if os.fork() == 0:
    try:
        next(run)
    except zerohop.Error as error:
        sys.exit(error.cause)
print(os.waitstatus_to_exitcode(os.wait()[1]), next(run).frame)
"""
    said, complaints = script(START + code, clip, squares_model).communicate(timeout=100)
    assert said == f"1 0{os.linesep}"
    # Python's own warning about the fork may come before it or after.
    assert "the run was built in another process" in complaints
