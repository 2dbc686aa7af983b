"""One long-lived pipeline that turns videos into Parquet files, for zerohop.ray's workers."""

import contextlib
import os
import re
import threading
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import nodes
from ._core import Contract, Graph, NodeContext, Sample, StreamStats
from ._error import Error
from ._node import Node
from ._run import analysis
from ._table import Rows, schema

_SECONDS_BETWEEN_LOOKS = 0.25


@dataclass(frozen=True)
class Job:
    model: str
    options: dict[str, Any]
    device: str
    #: For files that are not whole yet. It is on the file system of the results.
    scratch: Path


@dataclass(frozen=True)
class Outcome:
    video: Path
    error: Error | None = None
    #: The fault is the video's own, so that another try would meet it again.
    is_final: bool = True


class Worker:
    """Several threads may each have a video in it."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._lock = threading.Lock()
        self._pipeline: _Pipeline | None = None

    def process(self, video: Path, target: Path) -> Outcome:
        """Raises only what no video could get past, such as a bad model."""
        with self._lock:
            if self._pipeline is None or self._pipeline.has_failed:
                # Its memory must be free before the next one asks for any.
                self._pipeline = None
                self._pipeline = _Pipeline(self._job)
            pipeline = self._pipeline
        # An earlier try may have been lost after it had finished.
        if target.exists():
            return Outcome(video)
        try:
            with _ResultFile(self._job.scratch) as results:
                return Outcome(video, _keep(results, pipeline.read(video, results), target))
        except Error as failure:
            return Outcome(video, failure, is_final=False)
        except OSError as failure:
            cause = f"cannot write '{target}' ({failure})"
            return Outcome(video, Error("io.unwritable", cause, "make room, and run again"))


def _keep(results: "_ResultFile", problem: Error | None, target: Path) -> Error | None:
    if problem is None:
        results.move_to(target)
    elif results.has_frames:
        results.move_to(target.parent / "_damaged" / target.name)
    return problem


class _ResultFile:
    """It appears under its name whole, or not at all."""

    def __init__(self, scratch: Path) -> None:
        import pyarrow.parquet

        self.has_frames = False
        self.has_ended = threading.Event()
        self._rows = Rows()
        self._failure: OSError | None = None
        self._path = scratch / uuid.uuid4().hex
        self._file = self._path.open("wb")
        self._writer = pyarrow.parquet.ParquetWriter(
            self._file, self._stored(schema().empty_table()).schema
        )

    def __enter__(self) -> "_ResultFile":
        return self

    def __exit__(self, *raised: object) -> None:
        for close in (self._writer.close, self._file.close, self._path.unlink):
            with contextlib.suppress(OSError):
                close()

    @staticmethod
    def _stored(table: Any) -> Any:
        # A stream's number tells only what else its worker has read.
        return table.drop_columns("stream")

    def add(self, frame: Sample) -> None:
        self.has_frames = True
        self._rows.add(frame)
        if self._rows.is_full():
            self._flush()

    def _flush(self) -> None:
        table = self._stored(self._rows.take())
        try:
            if self._failure is None:
                self._writer.write_table(table)
        except OSError as failure:
            # It is this video's alone, and must not end the pipeline.
            self._failure = failure

    def move_to(self, target: Path) -> None:
        self._flush()
        if self._failure is not None:
            raise self._failure
        self._writer.close()
        self._file.flush()
        os.fsync(self._file.fileno())
        target.parent.mkdir(exist_ok=True)
        self._path.replace(target)


class _Collector(Node):
    contract = Contract("collect", needs_objects=True)

    def __init__(self) -> None:
        self.by_name: dict[str, _ResultFile] = {}
        self._by_id: dict[int, _ResultFile] = {}

    def stream_started(self, first: Sample, context: NodeContext) -> None:
        self._by_id[first.stream] = self.by_name[first.stream_info.name]

    def process(self, batch: list[Sample], context: NodeContext) -> None:
        for frame in batch:
            self._by_id[frame.stream].add(frame)

    def stream_ended(self, stream: int, context: NodeContext) -> None:
        self._by_id.pop(stream).has_ended.set()


class _Pipeline:
    def __init__(self, job: Job) -> None:
        self.has_failed = False
        self._collector = _Collector()
        graph = Graph(nodes.VideoInput(stays_open=True), analysis(job.model, **job.options))
        self._run = graph.add(self._collector).build(device=job.device)

    def read(self, video: Path, results: _ResultFile) -> Error | None:
        """Returns what is wrong with the video, and raises what is wrong with the pipeline."""
        name = uuid.uuid4().hex
        self._collector.by_name[name] = results
        try:
            try:
                self._run.add_stream(video, name=name)
            except Error as refusal:
                self._require_health()
                return refusal
            self._await_end(name, results)
            problem = self._stream(name).problem
            self._run.remove_stream(name)
        finally:
            del self._collector.by_name[name]
        return _error_of(problem) if problem else None

    def _await_end(self, name: str, results: _ResultFile) -> None:
        while not results.has_ended.wait(_SECONDS_BETWEEN_LOOKS):
            self._require_health()
            # No node hears of a video that gives no frame.
            stream = self._stream(name)
            if stream.state in ("ended", "failed") and stream.size == (0, 0):
                return
        # A failure ends every stream early.
        self._require_health()

    def _stream(self, name: str) -> StreamStats:
        return next(one for one in self._run.stats().streams if one.name == name)

    def _require_health(self) -> None:
        try:
            self._run.wait(0)
        except Error:
            self.has_failed = True
            raise


def _error_of(text: str) -> Error:
    code, cause, remedy = re.findall(r"error\[(.+?)\]: (.*); (.*)", text, re.DOTALL)[0]
    return Error(code, cause, remedy)
