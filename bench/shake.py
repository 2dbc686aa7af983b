"""Adds a known shake to footage from a fixed camera, and counts the tracker's ID switches.

The truth is model-labelled: it is the tracks of the still footage, moved as its frames were.
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

import zerohop
from harness import Json, conclude, print_table
from zerohop import Graph, nodes

type Floats = NDArray[np.float64]
type Tracks = list[dict[int, Floats]]

LEAST_OVERLAP = 0.5


def shakes(frames: int, size: tuple[int, int], strength: float, seed: int) -> list[Floats]:
    """A slow pan, a hand's jitter, and a jolt now and then. `strength` is a share of the width."""
    random = np.random.default_rng(seed)
    pose = np.zeros(4)
    matrices = []
    for frame in range(frames):
        jolt = 3 if random.random() < 0.05 else 1
        pose = 0.7 * pose + jolt * strength * random.normal(size=4)
        matrix = cv2.getRotationMatrix2D(
            (size[0] / 2, size[1] / 2), 40 * pose[2], 1.1 + pose[3] / 4
        )
        matrix[:, 2] += size[0] * (pose[:2] + np.array([0.05 * np.sin(frame / 15), 0]))
        matrices.append(np.asarray(matrix, np.float64))
    return matrices


def moved(box: Floats, matrix: Floats) -> Floats:
    centre = matrix @ np.append((box[:2] + box[2:]) / 2, 1)
    half = (box[2:] - box[:2]) / 2 * np.hypot(*matrix[0, :2])
    return np.concatenate([centre - half, centre + half])


def overlap(one: Floats, other: Floats) -> float:
    shared = np.prod((np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])).clip(0))
    return float(shared / (np.prod(one[2:] - one[:2]) + np.prod(other[2:] - other[:2]) - shared))


def score(truth: Tracks, found: Tracks) -> Json:
    """As CLEAR MOT counts them: a pair that still overlaps is kept, and the rest go best first."""
    last: dict[int, int] = {}
    switches = matches = 0
    for wanted, given in zip(truth, found, strict=True):
        pairs = [
            (last.get(true) == own, fit, true, own)
            for true, box in wanted.items()
            for own, other in given.items()
            if (fit := overlap(box, other)) >= LEAST_OVERLAP
        ]
        paired: dict[int, int] = {}
        for _, _, true, own in sorted(pairs, reverse=True):
            if true not in paired and own not in paired.values():
                paired[true] = own
                switches += last.get(true, own) != own
        last |= paired
        matches += len(paired)
    return {"switches": switches, "recall": matches / sum(map(len, truth))}


def tracks_of(samples: Iterable[zerohop.Sample]) -> Tracks:
    return [
        {one.track_id: np.array(one.box) for one in sample.objects if not one.predicted}
        for sample in samples
    ]


def compare(
    clip: Path, model: zerohop.Model, frames: int, strength: float, seed: int, device: str
) -> Json:
    """The scores of the plain tracker, and of the one that follows the camera."""
    with zerohop.run(clip, model, track=True, images=True, max_frames=frames, device=device) as run:
        still = list(run)
    size, fps = still[0].size, still[0].stream_info.fps
    matrices = shakes(len(still), size, strength, seed)
    truth = [
        {number: moved(box, matrix) for number, box in boxes.items()}
        for boxes, matrix in zip(tracks_of(still), matrices, strict=True)
    ]
    with tempfile.TemporaryDirectory() as work:
        shaken = Path(work) / "shaken.mp4"
        with Graph(nodes.Input(fps=fps), nodes.WriteVideo(shaken)).build() as writing:
            for sample, matrix in zip(still, matrices, strict=True):
                writing.push(cv2.warpAffine(np.array(sample.image), matrix, size))
        return {
            name: score(
                truth,
                tracks_of(
                    zerohop.run(shaken, model, track=True, moving_camera=follows, device=device)
                ),
            )
            for name, follows in (("--track", False), ("--track --moving-camera", True))
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path)
    parser.add_argument("--model", type=Path, required=True)
    parser.add_argument("--classes", nargs="*", default=["person"])
    parser.add_argument("--frames", type=int, default=800)
    parser.add_argument("--strength", type=float, default=0.02, help="as a share of the width")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--json", type=Path, help="write the figures here too")
    options = parser.parse_args()

    model = zerohop.Model(options.model, classes=options.classes)
    scores = compare(
        options.clip, model, options.frames, options.strength, options.seed, options.device
    )
    print_table(
        [["", "ID switches", "recall"]]
        + [[name, one["switches"], f"{one['recall']:.3f}"] for name, one in scores.items()]
    )
    plain, following = (one["switches"] for one in scores.values())
    conclude(scores, {"the switches are halved": 2 * following <= plain}, options.json)


if __name__ == "__main__":
    main()
