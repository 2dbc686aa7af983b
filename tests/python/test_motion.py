"""Corners, points and the camera's motion, against OpenCV and against motions that are known."""

from itertools import pairwise

import cv2
import numpy as np
import pytest

import program
import scenes
import shake
import zerohop
from feeding import arrays_of, results_of
from raising import fails_with
from zerohop import Graph, nodes

EMPTY, TRACKED, NEW, LOST = range(4)
SIZE = 480, 360


def texture(seed=0, size=SIZE):
    random = np.random.default_rng(seed)
    layers = [
        cv2.resize(random.random((size[1] // side, size[0] // side)), size, interpolation=kind)
        for side, kind in [(6, cv2.INTER_NEAREST), (20, cv2.INTER_CUBIC), (60, cv2.INTER_CUBIC)]
    ]
    return cv2.GaussianBlur(85 * sum(layers), (0, 0), 0.8).clip(0, 255).astype(np.uint8)


def warped(picture, angle=0, zoom=1, shift=(0, 0)):
    """With the matrix in zerohop's pixels, whose middles lie at halves."""
    matrix = cv2.getRotationMatrix2D((SIZE[0] / 2, SIZE[1] / 2), angle, zoom)
    matrix[:, 2] += shift
    moved = cv2.warpAffine(
        picture, matrix, SIZE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    matrix[:, 2] += 0.5 - matrix[:, :2] @ [0.5, 0.5]
    return moved, matrix


@pytest.mark.parametrize("threshold", [5, 20])
def test_each_cell_has_the_best_of_opencvs_corners(device, threshold):
    colours = np.dstack([texture(seed) for seed in range(3)])
    # 24 by 18 cells of 20 pixels.
    (found,) = results_of(device, [nodes.FindCorners(440, threshold)], colours)

    corners, scores = np.zeros((440, 2)), np.zeros(440)
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    for corner in cv2.FastFeatureDetector_create(threshold).detect(grey):
        cell = int(corner.pt[1] // 20 * 24 + corner.pt[0] // 20)
        if corner.response > scores[cell]:
            corners[cell], scores[cell] = np.add(corner.pt, 0.5), corner.response
    assert np.count_nonzero(scores) > 20
    np.testing.assert_array_equal(found["corner_scores"], scores)
    np.testing.assert_array_equal(found["corners"], corners)


def assert_as_opencv(before, now, rows, node):
    followed = np.isin(rows["point_status"], (TRACKED, LOST))
    ends, found, residuals = cv2.calcOpticalFlowPyrLK(
        before,
        now,
        rows["previous_points"][followed] - 0.5,
        None,
        winSize=(node.window,) * 2,
        maxLevel=node.levels - 1,
    )
    both = (rows["point_status"][followed] == TRACKED) & (found[:, 0] == 1)
    assert both.mean() > 0.8
    apart = np.linalg.norm(rows["points"][followed] - 0.5 - ends, axis=1)[both]
    assert np.median(apart) < 0.01
    assert np.quantile(apart, 0.9) < 0.1
    assert np.median(np.abs(rows["point_residuals"][followed] - residuals[:, 0])[both]) < 0.05


@pytest.mark.parametrize(("window", "levels"), [(21, 4), (9, 3), (29, 1)])
def test_points_go_where_opencvs_do(device, window, levels):
    node = nodes.TrackPoints(500, threshold=10, window=window, levels=levels)
    now, _ = warped(texture(), 0.2 * levels, 1.002, (1.3 * levels, -0.7 * levels))
    assert_as_opencv(texture(), now, results_of(device, [node], texture(), now)[1], node)


def test_points_in_real_footage_go_where_opencvs_do(device, data):
    node = nodes.TrackPoints(threshold=8)
    reader = nodes.VideoInput(data / "media/nasa_13013_rotated.mp4", max_frames=12)
    graph = Graph(reader, nodes.ColorConvert("gray"), node, nodes.Output(images="copy"))
    with graph.build(device=device) as run:
        frames = [(np.array(one.image), arrays_of(one)) for one in run]
    for (before, _), (now, rows) in pairwise(frames[5:]):
        assert_as_opencv(before, now, rows, node)


def test_points_keep_their_rows_and_ids_and_are_topped_up(device):
    wide = texture(size=(1440, 360))
    frames = [wide[:, 24 * frame :][:, :480].copy() for frame in range(30)]
    results = results_of(device, [nodes.TrackPoints(200, threshold=10)], *frames)

    assert (results[0]["point_status"] == NEW).all()
    for before, now in pairwise(results):
        had_one = np.isin(before["point_status"], (TRACKED, NEW))
        assert (np.isin(now["point_status"], (TRACKED, LOST)) == had_one).all()
        assert (now["point_ids"] == before["point_ids"])[had_one].all()
        assert (now["previous_points"] == before["points"])[had_one].all()
        assert (now["point_ids"] > before["point_ids"].max())[now["point_status"] == NEW].all()
        tracked = now["point_status"] == TRACKED
        assert tracked.sum() > 150
        moves = (now["points"] - now["previous_points"])[tracked]
        assert np.median(np.abs(moves - (-24, 0))) < 0.02
        assert len(np.unique(now["points"][tracked].round(), axis=0)) == tracked.sum()
        assert not now["points"][now["point_status"] == EMPTY].any()
    assert results[-1]["point_ids"].max() > 400


def test_a_cut_a_blank_and_a_new_size_lose_the_points(device):
    frames = [texture(), texture(1), np.zeros((360, 480), np.uint8), texture(), texture()]
    frames += [texture(size=(120, 60)), np.zeros((1, 1), np.uint8)]
    steps = [nodes.TrackPoints(100, 10, max_residual=8), nodes.CameraMotion()]
    results = results_of(device, steps, *frames)
    counts = np.array([np.bincount(one["point_status"], minlength=4) for one in results])
    assert counts[1, LOST] > 95
    assert counts[2, EMPTY] + counts[2, LOST] == 100
    assert list(counts[4]) == [0, 100, 0, 0]
    assert counts[5, NEW] > 20
    assert counts[5, NEW] + counts[5, EMPTY] == counts[6, EMPTY] == 100
    assert [one["camera_inliers"][0] for one in results] == [0, 0, 0, 0, 100, 0, 0]
    for one in results:
        np.testing.assert_allclose(one["camera_motion"], np.eye(2, 3), atol=1e-6)


@pytest.mark.parametrize("before_it", [[], [nodes.Resize((240, 200), "letterbox", "area")]])
def test_the_cameras_motion_is_found_behind_a_moving_object(device, before_it):
    now, matrix = warped(texture(), 2, 1.02, (17.3, -9.6))
    before = texture().copy()
    before[100:280, 60:240] = now[100:280, 50:230] = texture(5)[:180, :180]
    steps = [*before_it, nodes.TrackPoints(400, 8), nodes.CameraMotion()]
    found = results_of(device, steps, before, now)[1]
    corners = np.array([[0, 480, 0, 480], [0, 0, 360, 360], [1, 1, 1, 1]])
    assert np.abs((found["camera_motion"] - matrix) @ corners).max() < 0.4
    assert 100 < found["camera_inliers"][0] < 350


@pytest.fixture(scope="module")
def jolted(tmp_path_factory):
    """A red square that stands in a scene, which jumps by more than its side."""
    scene = np.dstack([texture(size=(480, 300))] * 3)
    scene[138:170, 224:256] = 230, 20, 20
    corners = [(frame // 6 % 2 * 44 + 60, frame // 9 % 2 * 24 + 40) for frame in range(48)]
    path = tmp_path_factory.mktemp("media") / "jolted.mp4"
    scenes.write_video(path, [scene[y : y + 192, x : x + 320] for x, y in corners], rate="25")
    return path


@pytest.mark.parametrize("stride", ["1", "2"])
def test_an_id_survives_jolts(device, cache, squares_model, jolted, stride):
    def ids(*options):
        frames = program.Program(device, cache).frames(
            jolted, "--model", squares_model, "--iou", "0.05", "--detect-every", stride, *options
        )
        return [[one["track"] for one in frame["objects"]] for frame in frames]

    assert ids("--track", "--moving-camera") == [[1]] * 48
    assert ids("--track") != [[1]] * 48


def test_the_count_of_switches_is_that_of_clear_mot():
    box, far = np.array([0.0, 0, 10, 10]), np.array([50.0, 0, 60, 10])
    truth = [{1: box, 2: far}] * 4
    found = [{7: box, 8: far}, {9: box, 7: box + 1, 8: far}, {}, {8: box, 7: far}]
    assert shake.score(truth, found) == {"switches": 2, "recall": 0.75}


def test_mistakes_are_refused(clip, model):
    for node in [nodes.TrackPoints(window=20), nodes.TrackPoints(window=31), nodes.FindCorners(0)]:
        with fails_with("misconfig.option"):
            Graph(nodes.Input(), node).build()
    with fails_with("misconfig.tensor", "'points'"):
        Graph(nodes.Input(), nodes.CameraMotion()).build()
    with fails_with("misconfig.option", "track=True"):
        zerohop.run(clip, model, moving_camera=True)
