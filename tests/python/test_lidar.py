"""Sweeps, voxels and bird's-eye tensors, against plain loops in NumPy and against PyTorch."""

import numpy as np
import pytest
import torch

import lidar_peers
import zerohop
from feeding import arrays_of, results_of
from lidar_peers import Grid
from raising import fails_with
from zerohop import Graph, nodes

SMALL = Grid((-2, -3, -1), (3, 3, 1), (0.25, 0.5, 0.5))


def options(grid):
    return grid.low, grid.high, grid.cell


def cloud(count, features=4, seed=0):
    """With points on the cells' edges, beyond the grid, and not finite."""
    random = np.random.default_rng(seed)
    points = random.normal(0, 1.5, (count, features)).astype(np.float32)
    points[::7, :3] = (points[::7, :3] * 4).round() / 4
    for start, value in [(3, np.nan), (5, np.inf), (8, -np.inf), (9, 3e38)]:
        points[start::50, start % features] = value
    return points


def voxelize_in_turn(points, grid, most_points, most):
    voxels, totals = {}, dict.fromkeys(["invalid", "outside", "full", "none"], 0)
    low, cell = np.float32(grid.low), np.float32(grid.cell)
    for point in points:
        with np.errstate(all="ignore"):
            place = np.floor((point[:3] - low) / cell)
        if not np.isfinite(point).all():
            totals["invalid"] += 1
        elif (place < 0).any() or (place >= grid.counts).any():
            totals["outside"] += 1
        elif (key := (0, *place[::-1].astype(int))) not in voxels and len(voxels) == most:
            totals["none"] += 1
        elif len(voxels.setdefault(key, [])) == most_points:
            totals["full"] += 1
        else:
            voxels[key].append(point)
    return voxels, [len(voxels), *totals.values()]


def assert_voxels(found, points, grid, most_points, most):
    voxels, totals = voxelize_in_turn(points, grid, most_points, most)
    values = np.zeros((most, most_points, points.shape[1]), np.float32)
    coords, counts = np.full((most, 4), -1), np.zeros(most)
    for number, (key, own) in enumerate(voxels.items()):
        values[number, : len(own)], coords[number], counts[number] = own, key, len(own)
    assert list(found["voxel_totals"]) == totals
    peers = lidar_peers.voxelize(torch.from_numpy(points), grid, most_points, most)
    names = ["voxels", "voxel_coords", "voxel_points"]
    for name, expected, peer in zip(names, [values, coords, counts], peers, strict=True):
        np.testing.assert_array_equal(found[name], expected)
        np.testing.assert_array_equal(found[name][: len(voxels)], peer)


@pytest.mark.parametrize("features", [3, 5])
def test_voxels_are_those_of_a_loop_over_the_points(device, features):
    sweeps = [cloud(count, features, count) for count in (3000, 0, 1, 9000)]
    node = nodes.Voxelize(*options(SMALL), max_points=3, max_voxels=1000)
    results = results_of(device, [node], *({"sweep": one} for one in sweeps))
    for found, points in zip(results, sweeps, strict=True):
        assert_voxels(found, points, SMALL, 3, 1000)


def test_voxels_beyond_the_limit_are_counted_and_warned_of(device):
    source = nodes.Input(tensors=[zerohop.TensorSpec("sweep", "float32", (-1, 4))])
    graph = Graph(source, nodes.Voxelize(*options(SMALL), 2, 50), nodes.Output())
    run = graph.build(device=device)
    run.push({"sweep": cloud(3000)})
    found = arrays_of(run.pull())
    assert found["voxel_totals"].all()
    assert_voxels(found, cloud(3000), SMALL, 2, 50)
    with pytest.warns(RuntimeWarning, match="50 voxels"):
        run.close()


def test_a_kitti_sweep_becomes_pillars_and_a_canvas(device, data):
    (path,) = data.glob("lidar/*.bin")
    points = np.fromfile(path, np.float32).reshape(-1, 4)
    with Graph(nodes.SweepInput(path), nodes.Voxelize(), nodes.Output()).build(
        device=device
    ) as run:
        (found,) = map(arrays_of, run)
    np.testing.assert_array_equal(found["sweep"], points)
    assert_voxels(found, points, Grid(), 32, 40000)

    features, count = found["voxels"].max(1), found["voxel_totals"][0]
    given = {"pillar_features": features, "voxel_coords": found["voxel_coords"]}
    (scattered,) = results_of(device, [nodes.PillarScatter()], given)
    used = (torch.tensor(one[:count]) for one in given.values())
    np.testing.assert_array_equal(scattered["canvas"], lidar_peers.scatter(*used, Grid()))


def test_pillars_outside_are_left_out_and_the_later_of_two_wins(device):
    features = np.arange(1, 13, dtype=np.float32).reshape(6, 2)
    places = [(0, 0), (2, 4), (1, 2), (1, 2), (-1, -1), (3, 0)]
    coords = np.int32([(0, 0, *place) for place in places])
    node = nodes.PillarScatter((0, 0, 0), (5, 3, 1), (1, 1, 1))
    (found,) = results_of(device, [node], {"pillar_features": features, "voxel_coords": coords})
    expected = np.zeros((1, 2, 3, 5))
    for pillar in (0, 1, 3):
        expected[0, :, *places[pillar]] = features[pillar]
    assert list(found) == ["canvas"]
    np.testing.assert_array_equal(found["canvas"], expected)


@pytest.mark.parametrize("layout", ["nchw", "nhwc"])
# Larger cells add up hundreds of points, and so round further.
@pytest.mark.parametrize(
    ("side", "channels", "tolerance"), [(2, 21, 1e-5), (20, 152, 2e-4), (100, 4, 2e-4)]
)
def test_frustums_are_pooled_as_in_pytorch(device, layout, side, channels, tolerance):
    torch.manual_seed(0)
    grid = Grid((-50, -30, -4), (50, 30, 4), (side, min(side, 60), 4))
    geometry = lidar_peers.ring_of_cameras(3, 20, 6, 11)
    geometry[0, 5, :, 3] = torch.nan
    depth, features = torch.rand(3, 20, 6, 11), torch.randn(3, 6, 11, channels)
    laid_out = features if layout == "nhwc" else features.permute(0, 3, 1, 2).contiguous()

    (plan,) = results_of(
        device, [nodes.BEVPoolPlan(*options(grid))], {"geometry": geometry.numpy()}
    )
    points, cells = lidar_peers.plan(geometry, grid)
    assert 0 < len(points) < depth.numel()
    np.testing.assert_array_equal(plan["bev_points"][: len(points)], points)
    sizes = cells.bincount(minlength=np.prod(grid.counts))
    np.testing.assert_array_equal(np.diff(plan["bev_starts"]), sizes)

    given = plan | {"depth": depth.numpy(), "features": laid_out.numpy()}
    (found,) = results_of(device, [nodes.BEVPool(*options(grid), layout=layout)], given)
    expected = lidar_peers.pool(depth, features, (points, cells), grid)
    np.testing.assert_allclose(found["bev"], expected, atol=tolerance)


def test_a_plan_of_nonsense_reads_nothing_beyond_its_tensors(device):
    given = {
        "bev_starts": np.int32([-9, 2**31 - 1]),
        "bev_points": np.int32([2**31 - 1, 1, -5, 4]),
        "depth": np.ones((1, 1, 2, 2), np.float32),
        "features": np.float32([[[[3, 5], [7, 9]]]]),
    }
    (found,) = results_of(device, [nodes.BEVPool((0, 0, 0), (1, 1, 1), (1, 1, 1))], given)
    assert found["bev"].tolist() == [[[[5]]]]


def test_the_picture_has_x_up_y_left_and_heights_in_colour(device, tmp_path):
    points = [(9.5, 1.5, 0.01, 0), (0.5, -1.5, 0.2, 0), (0.5, -1.5, 1.99, 0), (5, 0, 7, 0)]
    np.float32(points).tofile(tmp_path / "a.bin")
    view = nodes.BirdsEye((0, -2, 0), (10, 2, 2), (1, 1, 2))
    graph = Graph(nodes.SweepInput(tmp_path), view, nodes.Output(images="copy"))
    with graph.build(device=device) as run:
        (sample,) = run
    expected = np.zeros((10, 4, 3))
    expected[0, 0], expected[9, 3] = (51, 51, 255), (255, 51, 51)
    assert sample.size == (4, 10)
    np.testing.assert_array_equal(np.array(sample.image), expected)


def test_a_folders_sweeps_come_in_order_and_a_bad_one_costs_only_itself(tmp_path):
    for name, count in [("10.bin", 3), ("2.BIN", 1), ("._2.bin", 9), ("notes.txt", 9)]:
        np.ones((count, 5), np.float32).tofile(tmp_path / name)
    (tmp_path / "3.bin").write_bytes(bytes(21))
    (tmp_path / "4.bin").touch()
    run = Graph(nodes.SweepInput([tmp_path, tmp_path / "none.bin"], 5), nodes.Output()).build()
    samples = [run.pull(), run.pull()]
    assert [(one.frame, one.time, one.tensors["sweep"].shape) for one in samples] == [
        (0, 0, (1, 5)),
        (3, 0.3, (3, 5)),
    ]
    assert samples[1].source == str(tmp_path / "10.bin")
    with fails_with("io.not_found"):
        run.pull()
    assert [one.code for one in run.stats().errors] == ["io.not_found", "codec.damaged", "io.empty"]


def test_mistakes_are_refused(tmp_path):
    with fails_with("io.empty", "no sweep"):
        Graph(nodes.SweepInput(tmp_path), nodes.Output()).build()
    for bad in [
        {"cell": (0, 1, 1)},
        {"high": (-1, 1, 1)},
        {"cell": (1e-3,) * 3},
        {"max_points": 0},
    ]:
        with fails_with("misconfig.option"):
            results_of("cpu", [nodes.Voxelize(**bad)], {"sweep": cloud(9)})
    with fails_with("misconfig.tensor", "float64"):
        results_of("cpu", [nodes.Voxelize()], {"sweep": np.zeros((9, 4))})
    uneven = {"pillar_features": cloud(9), "voxel_coords": np.zeros((8, 4), np.int32)}
    with fails_with("misconfig.tensor", "[9, 4]"):
        results_of("cpu", [nodes.PillarScatter()], uneven)
