"""Results as supervision's Detections."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._core import Sample
from ._error import missing_package


def to_detections(frame: Sample) -> Any:
    try:
        import supervision
    except ImportError as absence:
        raise missing_package("supervision", "to_supervision") from absence

    data: dict[str, Any] = {"class_name": np.array(frame.labels, dtype=str)}
    if (rotated := frame.rotated_boxes) is not None:
        data["xyxyxyxy"] = _corners(rotated)
    track_ids = frame.track_ids
    # Its annotators want IDs of an empty frame too, if they want any.
    is_tracked = len(track_ids) == 0 or track_ids.any()
    return supervision.Detections(
        xyxy=frame.boxes,
        mask=frame.masks,
        confidence=frame.scores,
        class_id=frame.class_ids.astype(int),
        tracker_id=track_ids.astype(int) if is_tracked else None,
        data=data,
    )


def _corners(boxes: NDArray[np.float32]) -> NDArray[np.float32]:
    x, y, width, height, angle = boxes.T
    centres = np.stack([x, y], -1)
    along = np.stack([np.cos(angle), np.sin(angle)], -1) * width[:, None] / 2
    across = np.stack([-np.sin(angle), np.cos(angle)], -1) * height[:, None] / 2
    offsets = [along + across, along - across, -along - across, across - along]
    return np.stack([centres + offset for offset in offsets], 1).astype(np.float32)
