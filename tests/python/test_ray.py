"""Archives on a real local Ray cluster, against a single process."""

import contextlib
import os
import shutil
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import scenes
import zerohop
from loopback import until
from raising import fails_with

ray = pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")
parquet = pytest.importorskip("pyarrow.parquet")
archives = pytest.importorskip("zerohop.ray")
OPTIONS = {"track": True, "iou": 0.05, "device": "cpu"}


@pytest.fixture(scope="module", autouse=True)
def cluster():
    # A socket's path must be short.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("PYTHONPATH", str(Path(zerohop.__file__).parents[1]))
        ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100_000_000,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        )
        yield
        ray.shutdown()


def assert_same_as_one_process(written, model):
    for video, file in written.items():
        expected = zerohop.to_arrow(zerohop.run(video, model, **OPTIONS)).drop_columns("stream")
        assert parquet.read_table(file).to_pylist() == expected.to_pylist(), video


def readers_of(video):
    """The workers that have it open."""
    found = set()
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.name().startswith("ray::") and any(
                file.path == str(video) for file in process.open_files()
            ):
                found.add(process.pid)
    return found


def test_a_killed_workers_video_is_done_again(long_clip, clip, squares_model, tmp_path):
    videos = [
        shutil.copy(one, tmp_path / f"{number}.mp4")
        for number, one in enumerate([long_clip, clip, clip, clip, clip])
    ]
    output = tmp_path / "results"
    with ThreadPoolExecutor() as threads:
        call = threads.submit(
            archives.map_videos, videos, squares_model, output, workers=2, **OPTIONS
        )
        (worker,) = until(lambda: call.done() or readers_of(videos[0]), 100)
        start = sum(psutil.Process(worker).cpu_times()[:2])
        until(lambda: sum(psutil.Process(worker).cpu_times()[:2]) > start + 0.3)
        assert readers_of(videos[0]) == {worker}
        os.kill(worker, signal.SIGKILL)
        assert not archives.result_path(videos[0], output).exists()
        until(lambda: readers_of(videos[0]) - {worker}, 100)
        report = call.result()

    assert (sorted(report.written), report.failed, report.skipped) == (videos, {}, {})
    assert sorted(output.iterdir()) == sorted(report.written.values())
    assert_same_as_one_process(report.written, squares_model)


def test_bad_files_are_reported_and_a_second_call_does_only_what_is_left(
    clip, footage, squares_model, tmp_path
):
    (tmp_path / "other").mkdir()
    good = [
        shutil.copy(clip, tmp_path / name)
        for name in ("a.mp4", "other/a.mp4", os.fsdecode(b"_\xff.mp4"))
    ]
    turned = shutil.copy(clip, tmp_path / "turned.mp4")
    scenes.set_display_matrix(turned, 0, 1, -1, 0)
    text, cut, missing = (tmp_path / f"{name}.mp4" for name in ("text", "cut", "missing"))
    text.write_text("no video")
    scenes.ffmpeg("-i", clip, "-c", "copy", "-movflags", "faststart", cut)
    os.truncate(cut, cut.stat().st_size * 3 // 4)
    videos, output = [text, *good, cut, turned, missing], tmp_path / "results"

    first = archives.map_videos(videos, squares_model, output, **OPTIONS)
    codes = {video: error.code for video, error in first.failed.items()}
    assert codes == {text: "codec.unrecognised", cut: "codec.damaged", missing: "io.not_found"}
    assert set(first.written) == {*good, turned}
    assert_same_as_one_process(first.written, squares_model)
    assert parquet.read_table(output).num_rows == sum(
        parquet.read_metadata(file).num_rows for file in first.written.values()
    )
    assert parquet.read_table(output / "_damaged").num_rows > 0

    times = {file: file.stat().st_mtime_ns for file in first.written.values()}
    shutil.copy(clip, missing)
    second = archives.map_videos(videos, squares_model, output, **OPTIONS)
    assert (list(second.written), second.skipped, set(second.failed)) == (
        [missing],
        first.written,
        {text, cut},
    )
    assert times == {file: file.stat().st_mtime_ns for file in times}


def test_a_video_that_always_kills_its_worker_costs_no_other(
    long_clip, clip, squares_model, tmp_path
):
    deadly = shutil.copy(long_clip, tmp_path / "deadly.mp4")
    neighbour = shutil.copy(long_clip, tmp_path / "neighbour.mp4")
    options = OPTIONS | {"actor_options": {"max_task_retries": 0}}
    with ThreadPoolExecutor() as threads:
        call = threads.submit(
            archives.map_videos,
            [deadly, neighbour, clip],
            squares_model,
            tmp_path / "results",
            **options,
        )
        while not call.done():
            for worker in readers_of(deadly):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(worker, signal.SIGKILL)
            time.sleep(0.05)
        report = call.result()
    assert {video: error.code for video, error in report.failed.items()} == {
        deadly: "runtime.worker_lost"
    }
    assert set(report.written) == {neighbour, clip}


def test_what_no_video_could_get_past_is_raised(clip, squares_model, tmp_path):
    with fails_with("io.not_found", "absent.onnx"):
        archives.map_videos([clip], tmp_path / "absent.onnx", tmp_path, device="cpu")
    with fails_with("io.unwritable"):
        archives.map_videos([clip], squares_model, clip / "results")
    with fails_with("misconfig.option", "camera"):
        archives.map_videos(["rtsp://127.0.0.1/gate"], squares_model, tmp_path)
    assert list(tmp_path.iterdir()) == []
