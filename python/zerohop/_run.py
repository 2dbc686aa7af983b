"""The usual job, in one call."""

import os
from collections.abc import Iterable, Sequence
from pathlib import PurePath
from typing import Any, Literal, TypeAlias

from . import nodes
from ._core import BuiltinNode, Graph, Line, Model, Run, RunOptions, Zone, is_camera
from ._error import Error
from ._node import Part

FilePath: TypeAlias = str | os.PathLike[str]
Source: TypeAlias = FilePath | int

# A camera's frame cannot wait long for others to fill its batch.
_LIVE_BATCH_TIMEOUT = 0.005


def run(
    source: Source | Iterable[Source] | nodes.VideoInput,
    model: FilePath | Model,
    *,
    track: bool = False,
    moving_camera: bool = False,
    images: bool | Literal["device"] = False,
    draw: bool = False,
    output: FilePath | Sequence[FilePath] = (),
    regions: Sequence[Line | Zone] = (),
    then: Sequence[Part] = (),
    detect_every: int = 1,
    max_frames: int | None = None,
    device: str = "auto",
    batch: int | None = None,
    **model_options: Any,
) -> Run:
    """Runs a model over videos, images or cameras. Iterate over the result for the frames.

    Args:
        source: A video, an image, a folder of images, a camera's address or a webcam's number; or
            several, each of which is a stream; or a `nodes.VideoInput`, for its options.
        model: An ONNX file, a package, an hf:// name, or a Model.
        track: Gives each object an ID that it keeps from frame to frame.
        moving_camera: Measures the camera's pans and shakes, so that IDs survive them.
        images: True gives each frame its `image`, as RGB that is yours to keep. 'device' lends it
            where it lies, which on a GPU copies nothing; you may hold eight at a time.
        draw: Those images show the results.
        output: Files to write as the run goes: .mp4 or gst:PIPELINE with the results drawn, .jsonl
            or .csv.
        regions: Lines and zones to count at. They turn tracking on.
        then: Further parts that each frame goes through, such as a function of yours or a
            classifier's `second_stage()`.
        detect_every: The network runs on one frame in so many, and the tracker predicts between.
        max_frames: The most to read of each stream.
        device: 'auto', 'cpu', 'cuda:N', several such as 'cuda:0,cuda:1', or 'cuda:all'.
        batch: The most frames that go through the network together.
        **model_options: For opening the model, such as `confidence` and `classes`. See `Model`.
    """
    if images not in (False, True, "device"):
        raise _bad_option(f"images cannot be {images!r}", "use False, True or 'device'")
    if draw and not images:
        raise _bad_option("draw changes images, and none is asked for", "add images=True")
    reader = _reader(source, max_frames)
    tracks = track or bool(regions)
    if moving_camera and not tracks:
        raise _bad_option("moving_camera helps only the tracker", "add track=True")
    motion = [nodes.TrackPoints(), nodes.CameraMotion()] if moving_camera else []
    graph = Graph(reader, *motion, analysis(model, tracks, detect_every, **model_options))
    for part in then:
        graph.add(part)
    if regions:
        lines = [region for region in regions if isinstance(region, Line)]
        graph.add(nodes.Count(lines, [one for one in regions if not isinstance(one, Line)]))
    _add_endings(graph, listed_paths(output), images, draw)

    graph.options = RunOptions(device=device, batch=batch)
    if reader.realtime or any(map(is_camera, reader.sources)):
        graph.options = graph.options.replace(batch_timeout=_LIVE_BATCH_TIMEOUT)
    return graph.build()


def analysis(
    model: FilePath | Model, track: bool, detect_every: int = 1, **model_options: Any
) -> Graph:
    """A model, and perhaps a tracker that suits it."""
    if not isinstance(model, Model):
        model = Model(model, **model_options)
    elif model_options:
        given = ", ".join(model_options)
        raise _bad_option(f"the model is open already, and is given {given}", "pass those to Model")
    graph = model.graph(detect_every=detect_every)
    if model.task not in ("detect", "semantic"):
        if track:
            raise _bad_option(
                f"tracking needs objects, and '{model.name}' ({model.family}) finds none",
                "give a detector; a classifier's second_stage() can follow it",
            )
    elif track:
        graph.add(nodes.Track())
    elif detect_every > 1:
        raise _bad_option("detect_every leaves frames with no objects", "add track=True")
    return graph


def _bad_option(cause: str, remedy: str) -> Error:
    return Error("misconfig.option", cause, remedy)


def listed_paths(given: Source | Iterable[Source]) -> list[FilePath]:
    several = [given] if isinstance(given, str | bytes | os.PathLike | int) else given
    return [str(one) if isinstance(one, int) else os.fsdecode(one) for one in several]


def _reader(
    source: Source | Iterable[Source] | nodes.VideoInput, max_frames: int | None
) -> nodes.VideoInput:
    if not isinstance(source, nodes.VideoInput):
        source = nodes.VideoInput(listed_paths(source))
    return source if max_frames is None else source.replace(max_frames=max_frames)


def _add_endings(
    graph: Graph, outputs: list[FilePath], images: bool | Literal["device"], draw: bool
) -> None:
    videos: list[BuiltinNode] = []
    for path in outputs:
        match PurePath(path).suffix.lower():
            case _ if isinstance(path, str) and path.startswith("gst:"):
                videos.append(nodes.WriteGstreamer(path.removeprefix("gst:")))
            case ".mp4":
                videos.append(nodes.WriteVideo(path))
            case ".jsonl":
                graph.add(nodes.WriteResults(path, "jsonl"))
            case ".csv":
                graph.add(nodes.WriteResults(path, "csv"))
            case _:
                raise _bad_option(
                    f"'{path}' is no kind of output that run() writes",
                    "end it in .mp4, .jsonl or .csv, or put one of zerohop.nodes in `then`",
                )

    if draw:
        graph.add(nodes.Draw())
    last = graph.nodes()[-1].name
    if videos:
        graph.add(Graph(*videos) if draw else Graph(nodes.Draw(), *videos))
    ending = Graph(nodes.Output())
    if images:
        delivery = nodes.Output(images="loan_in_place" if images == "device" else "copy")
        ending = Graph(nodes.ColorConvert("rgb"), delivery)
    graph.insert(ending, "results").connect(last, "results")
