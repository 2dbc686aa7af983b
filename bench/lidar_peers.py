"""The LiDAR nodes' work in plain PyTorch: an oracle for the tests, and a peer for the benchmark."""

from dataclasses import dataclass

import torch
from torch import Tensor

type Triple = tuple[float, float, float]


@dataclass(frozen=True)
class Grid:
    low: Triple = (0, -39.68, -3)
    high: Triple = (69.12, 39.68, 1)
    cell: Triple = (0.16, 0.16, 4)

    @property
    def counts(self) -> list[int]:
        spans = zip(self.low, self.high, self.cell, strict=True)
        return [round((high - low) / cell) for low, high, cell in spans]

    def locate(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The points that have a cell, by their places, and the number of each one's cell."""
        low, cell, counts = (points.new_tensor(one) for one in (self.low, self.cell, self.counts))
        places = ((points[:, :3] - low) / cell).floor()
        kept = (((places >= 0) & (places < counts)).all(1) & points.isfinite().all(1)).nonzero()[
            :, 0
        ]
        x, y, z = places[kept].long().T
        return kept, (z * self.counts[1] + y) * self.counts[0] + x


def voxelize(
    points: Tensor, grid: Grid, most_points: int, most: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The voxels, their coordinates and their numbers of points, with no rows to spare."""
    kept, keys = grid.locate(points)
    keys, order = keys.sort(stable=True)
    cells, runs, sizes = torch.unique_consecutive(keys, return_inverse=True, return_counts=True)
    starts = sizes.cumsum(0) - sizes
    by_first_point = order[starts].argsort()
    numbers = by_first_point.argsort()[runs]
    ranks = torch.arange(len(keys), device=keys.device) - starts[runs]
    fits = (numbers < most) & (ranks < most_points)

    chosen = by_first_point[:most]
    voxels = points.new_zeros(len(chosen), most_points, points.shape[1])
    voxels[numbers[fits], ranks[fits]] = points[kept[order[fits]]]
    width, height, _ = grid.counts
    own = cells[chosen]
    coords = torch.stack([own * 0, own // (width * height), own // width % height, own % width], 1)
    return voxels, coords.int(), sizes[chosen].clamp(max=most_points).int()


def scatter(features: Tensor, coords: Tensor, grid: Grid) -> Tensor:
    width, height, _ = grid.counts
    canvas = features.new_zeros(features.shape[1], height * width)
    canvas[:, (coords[:, 2] * width + coords[:, 3]).long()] = features.T
    return canvas.view(1, -1, height, width)


def plan(geometry: Tensor, grid: Grid) -> tuple[Tensor, Tensor]:
    """The frustum points that have a cell, in the order of their cells, and those cells."""
    kept, keys = grid.locate(geometry.reshape(-1, 3))
    keys, order = keys.sort(stable=True)
    return kept[order], keys


def pool(depth: Tensor, features: Tensor, planned: tuple[Tensor, Tensor], grid: Grid) -> Tensor:
    """`features` has its channels last."""
    (points, keys), (width, height, layers) = planned, grid.counts
    channels = features.shape[-1]
    volume = (depth[..., None] * features[:, None]).reshape(-1, channels)
    cells = volume.new_zeros(layers * height * width, channels).index_add_(0, keys, volume[points])
    return (
        cells.view(layers, height, width, channels)
        .permute(0, 3, 1, 2)
        .reshape(1, -1, height, width)
    )


def ring_of_cameras(cameras: int, depths: int, height: int, width: int) -> Tensor:
    """The frustums of cameras that look outwards from a car's roof, from 1 m to 60 m."""
    yaw, depth, down, right = torch.meshgrid(
        torch.arange(cameras) * 2 * torch.pi / cameras,
        torch.linspace(1, 60, depths),
        torch.linspace(-0.2, 0.25, height),
        torch.linspace(-0.63, 0.63, width),
        indexing="ij",
    )
    x, y = depth * (yaw.cos() + right * yaw.sin()), depth * (yaw.sin() - right * yaw.cos())
    return torch.stack([x, y, 1.5 - depth * down], -1)
