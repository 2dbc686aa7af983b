"""Runs a model over an archive of videos on a Ray cluster. See docs/scale.md."""

import hashlib
import os
import shutil
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ._archive import Job, Outcome, Worker
from ._core import is_camera
from ._error import Error, missing_package
from ._run import FilePath
from ._table import import_arrow

try:
    import ray
    from ray.exceptions import RayError, RayTaskError
    from ray.util import ActorPool
except ImportError as absence:
    raise missing_package("ray", "zerohop.ray") from absence

__all__ = ["Report", "map_videos", "result_path"]

# Enough to keep each of a large GPU's seven decoders busy.
_STREAMS_ON_A_GPU = 16
_STREAMS_ON_A_CPU = 2
_RETRIES = 2


@dataclass
class Report:
    """What became of each video, by its absolute path.

    Attributes:
        written: The Parquet files that this call made.
        skipped: Those that were there already.
        failed: Why each of the other videos has none.
    """

    written: dict[Path, Path] = field(default_factory=dict)
    skipped: dict[Path, Path] = field(default_factory=dict)
    failed: dict[Path, Error] = field(default_factory=dict)


def result_path(video: FilePath, output: FilePath) -> Path:
    """The Parquet file of a video. Its name depends on nothing but the video's absolute path."""
    path = _absolute(video)
    digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
    # Readers of a folder of Parquet pass over names that start with these two.
    stem = os.fsencode(path.stem.lstrip("._"))[:200].decode(errors="ignore")
    return _absolute(output) / f"{stem}-{digest}.parquet"


def map_videos(
    videos: FilePath | Iterable[FilePath],
    model: FilePath,
    output: FilePath,
    *,
    track: bool = False,
    detect_every: int = 1,
    device: str = "auto",
    workers: int | None = None,
    streams: int | None = None,
    actor_options: Mapping[str, Any] | None = None,
    **model_options: Any,
) -> Report:
    """Writes a Parquet file of results for each video that has none yet.

    It uses the cluster that `ray.init` has joined, or starts one on this machine. Every machine
    must see the videos, the model and the output under the same paths.

    Args:
        videos: Their paths.
        model: An ONNX file, a package, or an hf:// name.
        output: The folder to write in.
        track: Gives each object an ID that it keeps within its video.
        detect_every: The network runs on one frame in so many, and the tracker predicts between.
        device: 'cuda', 'cpu', or 'auto', which takes the cluster's GPUs if it has any.
        workers: How many pipelines run. None means one for each GPU, or else for each machine.
        streams: How many videos each of them reads at a time.
        actor_options: For `ray.remote`, such as `num_gpus=0.5` or `resources`.
        **model_options: For opening the model, such as `confidence` and `classes`. See `Model`.
    """
    if device not in ("auto", "cpu", "cuda"):
        raise Error("misconfig.option", f"device cannot be {device!r}", "use auto, cpu or cuda")
    if any(count is not None and count < 1 for count in (workers, streams)):
        raise Error("misconfig.option", "workers and streams must be 1 or more", "raise them")
    import_arrow()
    report = Report()
    pending = _sort_out(
        [videos] if isinstance(videos, str | os.PathLike) else videos, output, report
    )
    if not pending:
        return report

    if not ray.is_initialized():
        ray.init()
    on_gpus = device == "cuda" or (device == "auto" and "GPU" in ray.cluster_resources())
    count, options = _workers_for(on_gpus, workers)
    name = os.fspath(model)
    job = Job(
        model=name if name.startswith("hf://") else str(_absolute(name)),
        options={"track": track, "detect_every": detect_every, **model_options},
        device="cuda" if on_gpus else "cpu",
        scratch=_make_scratch(_absolute(output)),
    )
    usual = _STREAMS_ON_A_GPU if on_gpus else _STREAMS_ON_A_CPU
    try:
        # A video that brings its worker down takes its neighbours along, so those that are left
        # get a second round, each by itself.
        for slots in (streams or usual, 1):
            for outcome in _work_through(
                pending, job, count, slots, options | {**(actor_options or {})}
            ):
                _note(outcome, pending, report)
    finally:
        shutil.rmtree(job.scratch, ignore_errors=True)
    for video in pending:
        cause = f"its worker was lost each time that '{video}' was tried"
        report.failed.setdefault(video, Error("runtime.worker_lost", cause, "see Ray's logs"))
    return report


def _absolute(path: FilePath) -> Path:
    # Links stay as they are, since they may lead elsewhere on another machine.
    return Path(os.path.normpath(Path(path).absolute()))


def _sort_out(videos: Iterable[FilePath], output: FilePath, report: Report) -> dict[Path, Path]:
    pending: dict[Path, Path] = {}
    for video in videos:
        if is_camera(os.fspath(video)):
            raise Error("misconfig.option", "a camera has no end", "give zerohop.ray files alone")
        target = result_path(video, output)
        (report.skipped if target.exists() else pending)[_absolute(video)] = target
    return pending


def _make_scratch(output: Path) -> Path:
    scratch = output / f"_partial-{uuid.uuid4().hex}"
    try:
        scratch.mkdir(parents=True)
    except OSError as failure:
        cause = f"cannot write in '{output}' ({failure.strerror})"
        raise Error("io.unwritable", cause, "choose another folder") from failure
    return scratch


def _workers_for(on_gpus: bool, wanted: int | None) -> tuple[int, dict[str, Any]]:
    if on_gpus:
        count = wanted or int(ray.cluster_resources().get("GPU", 0))
        if count == 0:
            remedy = "add one, or name the workers for an autoscaler to start"
            raise Error("resource.no_gpu", "the Ray cluster has no GPU", remedy)
        return count, {"num_gpus": 1, "num_cpus": 1}
    # A pipeline uses every core of its machine.
    cores = [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]
    cores = [count for count in cores if count > 0] or [1]
    count = wanted or len(cores)
    return count, {"num_cpus": max(1, int(min(*cores, sum(cores) / count)))}


def _work_through(
    pending: Mapping[Path, Path], job: Job, count: int, slots: int, options: Mapping[str, Any]
) -> Iterator[Outcome]:
    """Gives no outcome for a video whose worker was lost on every try."""
    remote: Any = ray.remote(Worker)
    configured = remote.options(
        **{"max_concurrency": slots, "max_restarts": -1, "max_task_retries": _RETRIES, **options}
    )
    workers = [configured.remote(job) for _ in range(min(count, len(pending)))]
    pool = ActorPool(workers * slots)
    idle_slots: Counter[Any] = Counter()
    try:
        for paths in pending.items():
            pool.submit(lambda worker, both: worker.process.remote(*both), paths)
        while pool.has_next():
            # One that has finished frees its GPU, which a worker whose machine is gone may need.
            while (worker := pool.pop_idle()) is not None:
                idle_slots[worker] += 1
                if idle_slots[worker] == slots:
                    ray.kill(worker)
            try:
                yield pool.get_next_unordered()
            except RayTaskError as raised:
                raise raised.cause from None
            except RayError:
                continue
    finally:
        for worker in workers:
            ray.kill(worker)


def _note(outcome: Outcome, pending: dict[Path, Path], report: Report) -> None:
    video = outcome.video
    if outcome.error is None:
        report.failed.pop(video, None)
        report.written[video] = pending.pop(video)
        return
    report.failed[video] = outcome.error
    if outcome.is_final:
        del pending[video]
