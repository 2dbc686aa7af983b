"""How far zerohop's results for some images lie from a reference's, in each task's own terms."""

from collections.abc import Iterator, Sequence

import numpy as np
import numpy.typing as npt
from pycocotools import mask as coco_mask

from agreement import MATCH_IOU, SCORE_MARGIN, iou
from harness import Json

CONFIDENCE = 0.25

type Pairs = Sequence[tuple[Json, Json]]
"""For each image, the reference's line and zerohop's."""


def cosines(first: npt.ArrayLike, second: npt.ArrayLike) -> npt.NDArray[np.float64]:
    a, b = np.atleast_2d(first), np.atleast_2d(second)
    lengths = np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1)
    return np.asarray((a * b).sum(1) / lengths, np.float64)


def clipped(box: Sequence[float], line: Json) -> list[float]:
    return list(np.clip(box, 0, [line["width"], line["height"]] * 2))


def partners(expected: Json, found: Json) -> Iterator[tuple[Json, Json | None]]:
    """Each of the reference's clear objects, and the closest of its class if that is close."""
    for item in expected["objects"]:
        box = clipped(item["box"], found)
        if item["score"] >= CONFIDENCE + SCORE_MARGIN and min(box[2] - box[0], box[3] - box[1]) > 1:
            rivals = [other for other in found["objects"] if other["class"] == item["class"]]
            close = [other for other in rivals if iou(other["box"], box) >= MATCH_IOU]
            yield item, max(close, key=lambda other: iou(other["box"], box), default=None)


def of_objects(pairs: Pairs) -> Json:
    tried = [both for expected, found in pairs for both in partners(expected, found)]
    matches = [(item, other) for item, other in tried if other]
    figures: Json = {"compared": len(tried), "matched": len(matches)}
    if not matches:
        return figures

    def differences(key: str) -> npt.NDArray[np.float64]:
        return np.abs(np.array([np.subtract(a[key], b[key]) for a, b in matches], np.float64))

    figures["mean score difference"] = differences("score").mean()
    if "mask" in matches[0][0]:
        overlaps = [coco_mask.iou([a["mask"]], [b["mask"]], [0])[0, 0] for a, b in matches]
        figures["mean IoU of masks"] = np.mean(overlaps)
    if "keypoints" in matches[0][0]:
        figures["median keypoint distance"] = np.median(
            np.linalg.norm(differences("keypoints")[..., :2], axis=2)
        )
    if "rotated_box" in matches[0][0]:
        figures["median angle difference"] = np.median(differences("rotated_box")[:, 4])
    return figures


def of_classes(pairs: Pairs) -> Json:
    """zerohop's best must be the reference's, or all but tied with that."""
    same = [
        abs(other["score"] - found["classes"][0]["score"])
        for expected, found in pairs
        for other in expected["classes"]
        if other["class"] == found["classes"][0]["class"]
        and other["score"] >= expected["classes"][0]["score"] - SCORE_MARGIN
    ]
    return {"compared": len(pairs), "matched": len(same), "mean score difference": np.mean(same)}


def of_embeddings(pairs: Pairs) -> Json:
    alike = cosines(*([line["embedding"] for line in side] for side in zip(*pairs, strict=True)))
    return {
        "compared": len(pairs),
        "matched": int((alike >= 0.99).sum()),
        "mean cosine": alike.mean(),
    }


def of_keypoints(pairs: Pairs) -> Json:
    alike: list[float] = []
    for expected, found in pairs:
        ours = np.array(found["keypoints"])[:, :2]
        for point, descriptor in zip(expected["keypoints"], expected["descriptors"], strict=True):
            distances = np.linalg.norm(ours - point[:2], axis=1)
            if distances.min() < 0.1:
                alike += list(cosines(descriptor, found["descriptors"][distances.argmin()]))
    compared = sum(len(expected["keypoints"]) for expected, _ in pairs)
    return {"compared": compared, "matched": len(alike), "mean cosine": np.mean(alike)}


def of_regions(pairs: Pairs) -> Json:
    matched = sum(
        int(coco_mask.area(coco_mask.merge([region["mask"], item["mask"]], intersect=True)))
        for expected, found in pairs
        for region in expected["regions"]
        for item in found["objects"]
        if item["class"] == region["class"]
    )
    pixels = sum(found["width"] * found["height"] for _, found in pairs)
    return {"compared": pixels, "matched": matched}


def measure(pairs: Pairs) -> Json:
    """Gives `compared`, `matched`, the `unit` that they count, and further figures by name."""
    ways = {
        "objects": of_objects,
        "classes": of_classes,
        "embedding": of_embeddings,
        "keypoints": of_keypoints,
        "regions": of_regions,
    }
    units = {"classes": "best classes", "embedding": "embeddings", "regions": "pixels"}
    key = next(key for key in ways if key in pairs[0][0])
    return ways[key](pairs) | {"unit": units.get(key, key)}
