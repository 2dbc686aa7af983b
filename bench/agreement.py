"""Check that two JSON Lines files of one job, such as a GPU's and a CPU's, hold the same objects.

An object near the confidence threshold may fall on either side of it, so only those that clear it
by a margin need a match: an object of the same class, in the same frame, in the same place.
"""

import argparse
from pathlib import Path

from harness import Json, conclude, print_table, read_json_lines

SCORE_MARGIN = 0.05
MATCH_IOU = 0.9
REQUIRED_SHARE = 0.98

type Frames = dict[tuple[int, int], list[Json]]


def read_frames(path: Path) -> Frames:
    return {(line["stream"], line["frame"]): line["objects"] for line in read_json_lines(path)}


def area(left: float, top: float, right: float, bottom: float) -> float:
    return max(right - left, 0) * max(bottom - top, 0)


def iou(a: list[float], b: list[float]) -> float:
    shared = area(max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3]))
    return shared / (area(*a) + area(*b) - shared) if shared > 0 else float(a == b)


def has_match(item: Json, others: list[Json]) -> bool:
    return any(
        other["class"] == item["class"] and iou(other["box"], item["box"]) >= MATCH_IOU
        for other in others
    )


def compare(frames: Frames, others: Frames, threshold: float) -> Json:
    matches = [
        has_match(item, others.get(key, []))
        for key, objects in frames.items()
        for item in objects
        if item["score"] >= threshold + SCORE_MARGIN
    ]
    share = sum(matches) / len(matches) if matches else 0.0
    return {"objects": len(matches), "matched": sum(matches), "share": share}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("first", type=Path)
    parser.add_argument("second", type=Path)
    parser.add_argument("--conf", type=float, default=0.25, help="the threshold of both runs")
    parser.add_argument("--json", type=Path, help="write the figures here too")
    options = parser.parse_args()

    first, second = read_frames(options.first), read_frames(options.second)
    figures = {
        "first": compare(first, second, options.conf),
        "second": compare(second, first, options.conf),
    }
    checks = {"the files hold the same frames": first.keys() == second.keys()}
    rows = [["", "objects", "matched", "share"]]
    for side, found in figures.items():
        name = getattr(options, side).name
        rows.append([name, found["objects"], found["matched"], f"{found['share']:.2%}"])
        checks[f"{REQUIRED_SHARE:.0%} of the {side} file's objects match"] = (
            found["share"] >= REQUIRED_SHARE
        )
    print_table(rows)
    conclude(figures, checks, options.json)


if __name__ == "__main__":
    main()
