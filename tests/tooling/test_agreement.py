import json
import subprocess
import sys

import pytest

import agreement


def thing(left, score=0.9, kind=0):
    return {"class": kind, "score": score, "box": [left, 0, left + 100, 100]}


def row(count, **changes):
    return [thing(200 * index, **changes) for index in range(count)]


@pytest.fixture
def agree(tmp_path):
    def run(first, second):
        paths = [tmp_path / "first.jsonl", tmp_path / "second.jsonl"]
        for path, frames in zip(paths, (first, second), strict=True):
            lines = ({"stream": 0, "frame": n, "objects": found} for n, found in enumerate(frames))
            path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        result = subprocess.run([sys.executable, agreement.__file__, *paths], capture_output=True)
        assert result.stderr == b""
        return result.returncode == 0

    return run


def test_boxes_match_down_to_an_overlap_of_nine_tenths(agree):
    assert agree([[thing(0)]], [[thing(5)]])  # 95 / 105
    assert not agree([[thing(0)]], [[thing(6)]])  # 94 / 106


def test_a_match_has_the_same_class_and_frame(agree):
    assert not agree([row(1)], [row(1, kind=1)])
    assert not agree([row(1), []], [[], row(1)])


def test_two_in_a_hundred_may_be_missing_from_either_file(agree):
    assert agree([row(100)], [row(98)])
    assert not agree([row(100)], [row(97)])
    assert not agree([row(97)], [row(100)])


def test_an_object_near_the_threshold_needs_no_match_but_can_be_one(agree):
    assert agree([[thing(0), thing(200, score=0.29)]], [[thing(0)]])
    assert not agree([[thing(0), thing(200, score=0.31)]], [[thing(0)]])
    assert agree([[thing(0), thing(200, score=0.31)]], [[thing(0), thing(200, score=0.26)]])


def test_a_missing_frame_or_no_objects_at_all_is_no_agreement(agree):
    assert not agree([row(1), []], [row(1)])
    assert not agree([[]], [[]])
