"""The point tracker beside OpenCV, and the LiDAR nodes beside PyTorch, on one device."""

import argparse
import itertools
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

import lidar_peers
import zerohop
from harness import Json, conclude, print_table
from lidar_peers import Grid
from zerohop import Graph, nodes

ROUNDS = 200
WARM_UP = 20
TRACKED = 1
BEV_GRID = Grid((-51.2, -51.2, -5), (51.2, 51.2, 3), (0.8, 0.8, 8))


def node_ms(
    source: nodes.Input, node: zerohop.BuiltinNode, pushes: Sequence[Any], device: str
) -> float:
    """The device's time for one sample, which the run measures."""
    graph = Graph(source).add(node, "timed").add(nodes.Output(tensors="none"))
    marks = []
    with graph.build(device=device, batch=1) as run:
        for number, push in enumerate(itertools.islice(itertools.cycle(pushes), ROUNDS)):
            run.push(push)
            run.pull()
            if number in (WARM_UP, ROUNDS - 1):
                marks += [stage for stage in run.stats().stages if stage.node == "timed"]
    first, last = marks
    return 1000 * (last.seconds - first.seconds) / (last.frames - first.frames)


def peer_ms(work: Callable[[], object], device: str) -> float:
    """On a GPU between two events, as a run times a node."""

    def on_cpu() -> float:
        start = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - start)

    def on_gpu() -> float:
        start, end = (torch.Event(device, enable_timing=True) for _ in range(2))
        start.record()
        work()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end))

    if device == "cpu":
        return statistics.median(on_cpu() for _ in range(WARM_UP))
    return statistics.median(on_gpu() for _ in range(ROUNDS))


def time_points(clip: Path, device: str) -> Json:
    """OpenCV follows the same points, on all cores, and is not charged for finding any."""
    reader = Graph(
        nodes.VideoInput(clip, max_frames=40),
        nodes.Resize((1920, 1080)),
        nodes.ColorConvert("gray"),
        nodes.Output(images="copy"),
    )
    frames = [np.array(sample.image).squeeze() for sample in reader.build()]
    frames += frames[-2:0:-1]
    node = nodes.TrackPoints(max_points=1000, threshold=5, levels=4)
    results = []
    with Graph(nodes.Input(), node, nodes.Output()).build(device=device) as run:
        for frame in frames:
            run.push(frame)
            results.append(next(run))

    times, counts, errors = [], [], []
    for before, now, result in zip(frames, frames[1:], results[1:], strict=False):
        rows = {name: np.asarray(tensor) for name, tensor in result.tensors.items()}
        followed = np.isin(rows["point_status"], (1, 3))
        starts = rows["previous_points"][followed] - 0.5
        start = time.perf_counter()
        ends, _, _ = cv2.calcOpticalFlowPyrLK(before, now, starts, starts.copy(), maxLevel=3)
        times.append(1000 * (time.perf_counter() - start))
        counts.append(len(starts))
        apart = np.linalg.norm(ends + 0.5 - rows["points"][followed], axis=1)
        errors += list(apart[rows["point_status"][followed] == TRACKED])
    return {
        "ours": node_ms(nodes.Input(), node, frames, device),
        "peer": statistics.mean(times),
        "points": statistics.mean(counts),
        "median_error": float(np.median(errors)),
    }


def time_lidar(sweep: Path, device: str) -> dict[str, Json]:
    def both(
        node: zerohop.BuiltinNode, peer: Callable[[], object], **tensors: torch.Tensor
    ) -> Json:
        specs = [
            zerohop.TensorSpec(name, "int32" if one.dtype == torch.int32 else "float32", one.shape)
            for name, one in tensors.items()
        ]
        source = nodes.Input(tensors=specs, on_device=True)
        return {"ours": node_ms(source, node, [tensors], device), "peer": peer_ms(peer, device)}

    points = torch.from_numpy(np.fromfile(sweep, np.float32).reshape(-1, 4)).to(device)
    coords = lidar_peers.voxelize(points, Grid(), 32, 40000)[1]
    pillars = torch.rand(len(coords), 64, device=device)
    # The sizes of BEVDet at 256x704.
    geometry = lidar_peers.ring_of_cameras(6, 59, 16, 44).to(device)
    depth, features = torch.rand(6, 59, 16, 44).to(device), torch.rand(6, 16, 44, 80).to(device)
    planned = lidar_peers.plan(geometry, BEV_GRID)
    starts = torch.searchsorted(planned[1], torch.arange(128 * 128 + 1, device=device)).int()
    order = torch.nn.functional.pad(planned[0], (0, depth.numel() - len(planned[0]))).int()
    return {
        "Voxelize": both(
            nodes.Voxelize(), lambda: lidar_peers.voxelize(points, Grid(), 32, 40000), sweep=points
        ),
        "PillarScatter": both(
            nodes.PillarScatter(),
            lambda: lidar_peers.scatter(pillars, coords, Grid()),
            pillar_features=pillars,
            voxel_coords=coords,
        ),
        "BEVPoolPlan": both(
            nodes.BEVPoolPlan(BEV_GRID.low, BEV_GRID.high, BEV_GRID.cell),
            lambda: lidar_peers.plan(geometry, BEV_GRID),
            geometry=geometry,
        ),
        "BEVPool": both(
            nodes.BEVPool(BEV_GRID.low, BEV_GRID.high, BEV_GRID.cell, layout="nhwc"),
            lambda: lidar_peers.pool(depth, features, planned, BEV_GRID),
            depth=depth,
            features=features,
            bev_starts=starts,
            bev_points=order,
        ),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="footage with detail; it is scaled to 1080p")
    parser.add_argument("sweep", type=Path, help="one of KITTI's .bin files")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--json", type=Path, help="write the figures here too")
    options = parser.parse_args()

    points = time_points(options.clip, options.device)
    figures = {"TrackPoints": points} | time_lidar(options.sweep, options.device)
    leads = {name: one["peer"] / one["ours"] for name, one in figures.items()}
    print_table(
        [["", "ms", "peer's ms", "lead"]]
        + [
            [name, f"{one['ours']:.3f}", f"{one['peer']:.3f}", f"{leads[name]:.2f}"]
            for name, one in figures.items()
        ]
    )
    goals = dict.fromkeys(leads, 5) | {"TrackPoints": 10}
    if options.device == "cpu":
        goals = {"TrackPoints": 1}
    checks = {f"{name} leads by {goal}": leads[name] >= goal for name, goal in goals.items()}
    agreement = f"{points['points']:.0f} points lie {points['median_error']:.4f} px from OpenCV's"
    checks[f"{agreement} (median), which must be under 0.1"] = points["median_error"] < 0.1
    conclude(dict(figures), checks, options.json)


if __name__ == "__main__":
    main()
