"""Results as an Arrow table. docs/python.md lists its columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Details, Sample
from ._error import missing_package

_DETAIL_COLUMNS = ("mask", "rotated_box", "keypoints", "embedding", "classes")
# What is gathered of each frame takes far more memory than its rows do.
_FRAMES_AT_ONCE = 4096


def import_arrow() -> Any:
    try:
        import pyarrow
    except ImportError as absence:
        raise missing_package("pyarrow", "an Arrow table") from absence
    return pyarrow


def schema() -> Any:
    arrow = import_arrow()
    real, whole, text = arrow.float32(), arrow.int32(), arrow.string()
    best_class = arrow.struct({"class_id": whole, "label": text, "score": real})
    return arrow.schema(
        {
            "source": text,
            "stream": whole,
            "frame": arrow.int64(),
            "time": arrow.float64(),
            "width": whole,
            "height": whole,
            **dict.fromkeys(("x1", "y1", "x2", "y2", "score"), real),
            "class_id": whole,
            "label": text,
            "track_id": whole,
            "predicted": arrow.bool_(),
            "mask": text,
            "rotated_box": arrow.list_(real),
            "keypoints": arrow.list_(arrow.list_(real)),
            "embedding": arrow.list_(real),
            "classes": arrow.list_(best_class),
        }
    )


def to_arrow(frames: Sample | Iterable[Sample]) -> Any:
    """A pyarrow.Table with a row for each object of these frames, such as those of a whole run.

    What a model finds of a whole frame, such as its classes, gets a row with no box.
    """
    rows = Rows()
    parts = []
    for frame in [frames] if isinstance(frames, Sample) else frames:
        rows.add(frame)
        if rows.is_full():
            parts.append(rows.take())
    return import_arrow().concat_tables([*parts, rows.take()])


class Rows:
    """Gathers frames' results, and keeps no frame."""

    def __init__(self) -> None:
        self._schema = schema()
        self._clear()

    def _clear(self) -> None:
        self._frames: list[tuple[str, int, int, float, int, int]] = []
        self._counts: list[int] = []
        self._numbers: list[tuple[NDArray[Any], ...]] = [_no_objects(0)]
        self._labels: list[str | None] = []
        self._details: dict[int, tuple[Any, ...]] = {}
        self._whole_frames: list[int] = []

    def is_full(self) -> bool:
        return len(self._frames) >= _FRAMES_AT_ONCE

    def add(self, frame: Sample) -> None:
        first = len(self._labels)
        self._labels += frame.labels
        self._numbers.append(
            (frame.boxes, frame.scores, frame.class_ids, frame.track_ids, frame.predicted)
        )
        if frame.has_details:
            self._add_details(frame, first)
        self._frames.append((frame.source, frame.stream, frame.frame, frame.time, *frame.size))
        self._counts.append(len(self._labels) - first)

    def _add_details(self, frame: Sample, first: int) -> None:
        for row, found in enumerate(frame.objects, first):
            self._details[row] = _values_of(frame.details(found))
        own = _values_of(frame.details())
        if any(value is not None for value in own):
            self._whole_frames.append(len(self._labels))
            self._details[len(self._labels)] = own
            self._labels.append(None)
            self._numbers.append(_no_objects(1))

    def take(self) -> Any:
        """A table of the rows that were added since the last one."""
        columns = self._frame_columns() + self._object_columns() + self._detail_columns()
        self._clear()
        return import_arrow().table(columns, schema=self._schema)

    def _frame_columns(self) -> list[Any]:
        arrow = import_arrow()
        frame_of_row = np.repeat(np.arange(len(self._counts)), self._counts)
        columns = [[_valid(frame[0]) for frame in self._frames]]
        columns += [[frame[place] for frame in self._frames] for place in range(1, 6)]  # type: ignore[misc]
        return [
            arrow.array(values, field.type).take(frame_of_row)
            for values, field in zip(columns, self._schema, strict=False)
        ]

    def _object_columns(self) -> list[Any]:
        arrow = import_arrow()
        boxes, scores, class_ids, track_ids, predicted = (
            np.concatenate(parts) for parts in zip(*self._numbers, strict=True)
        )
        no_box = np.zeros(len(scores), bool)
        no_box[self._whole_frames] = True
        return [
            *(arrow.array(values, mask=no_box) for values in (*boxes.T, scores, class_ids)),
            arrow.array([label and _valid(label) for label in self._labels], arrow.string()),
            arrow.array(track_ids, mask=track_ids == 0),
            arrow.array(predicted, mask=no_box),
        ]

    def _detail_columns(self) -> list[Any]:
        arrow = import_arrow()
        types = [self._schema.field(name).type for name in _DETAIL_COLUMNS]
        count = len(self._labels)
        if not self._details:
            return [arrow.nulls(count, kind) for kind in types]
        none = (None,) * len(types)
        rows = [self._details.get(row, none) for row in range(count)]
        return [arrow.array([row[place] for row in rows], kind) for place, kind in enumerate(types)]


def _valid(text: str) -> str:
    """Arrow's text is UTF-8, and a file's name need not be."""
    return (
        text if text.isascii() else text.encode(errors="surrogateescape").decode(errors="replace")
    )


def _no_objects(rows: int) -> tuple[NDArray[Any], ...]:
    kinds = (np.float32, np.int32, np.int32, np.bool_)
    return np.zeros((rows, 4), np.float32), *(np.zeros(rows, kind) for kind in kinds)


def _values_of(details: Details) -> tuple[Any, ...]:
    keypoints = details.keypoints
    classes = [
        {"class_id": best.class_id, "label": _valid(best.label), "score": best.score}
        for best in details.classes
    ]
    return (
        details.mask_run_lengths,
        details.rotated_box,
        None if keypoints is None else keypoints.tolist(),
        details.embedding,
        classes or None,
    )
