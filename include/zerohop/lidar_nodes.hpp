#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/image_nodes.hpp"
#include "zerohop/node.hpp"

// The built-in nodes for point clouds and bird's-eye views. All but the first run on the run's
// device, and give the same bytes on each. docs/lidar.md has their tensors.

namespace zerohop::nodes {

/// A box in space, cut into cells. All are x, y and z, in metres. The defaults are those of
/// PointPillars on KITTI.
struct VoxelGrid {
  std::array<float, 3> low{0, -39.68F, -3};
  std::array<float, 3> high{69.12F, 39.68F, 1};
  std::array<float, 3> cell{0.16F, 0.16F, 4};
};

/// Reads KITTI's `.bin` sweeps. Each file, or each folder of them, is one stream. It gives `sweep`,
/// float32 [points, features].
struct SweepInput {
  static constexpr std::string_view kType = "sweep_input";

  std::vector<std::filesystem::path> sources;
  /// The numbers that a point has: x, y, z and the rest. nuScenes has 5.
  int features = 4;
  /// Spaces the sweeps' times.
  double fps = 10;

  std::unique_ptr<Node> make() const;
};

/// Sorts a sweep's points into the grid's cells. Voxels come in the order of their first points,
/// and each keeps its first points in their order. It gives `voxels`, `voxel_coords`,
/// `voxel_points` and `voxel_totals`.
struct Voxelize {
  static constexpr std::string_view kType = "voxelize";

  VoxelGrid grid;
  /// Of one voxel.
  int max_points = 32;
  int max_voxels = 40000;
  std::string points = "sweep";

  std::unique_ptr<Node> make() const;
};

/// Puts each pillar's features at its place in a float32 [1, channels, y, x] tensor of zeros.
struct PillarScatter {
  static constexpr std::string_view kType = "pillar_scatter";

  VoxelGrid grid;
  /// float32 [pillars, channels], and int32 [pillars, 4] as Voxelize gives it.
  std::string features = "pillar_features";
  std::string coords = "voxel_coords";
  std::string output = "canvas";

  std::unique_ptr<Node> make() const;
};

/// Works out which of the cameras' frustum points fall into each cell. It gives `bev_starts` and
/// `bev_points`, which depend on the rig alone.
struct BEVPoolPlan {
  static constexpr std::string_view kType = "bev_pool_plan";

  VoxelGrid grid;
  /// float32 [cameras, depths, height, width, 3]: where each frustum point lies.
  std::string geometry = "geometry";

  std::unique_ptr<Node> make() const;
};

/// Sums depth times features over each cell's frustum points, as BEVPoolPlan lists them. The result
/// is float32 [1, z * channels, y, x].
struct BEVPool {
  static constexpr std::string_view kType = "bev_pool";

  VoxelGrid grid;
  /// float32 [cameras, depths, height, width].
  std::string depth = "depth";
  /// float32, with an item for each camera.
  std::string features = "features";
  TensorLayout layout = TensorLayout::Nchw;
  std::string output = "bev";

  std::unique_ptr<Node> make() const;
};

/// Gives each sweep an image of it from above, with a pixel for each of the grid's columns. x
/// points up and y left. A pixel's colour tells the height of its highest point.
struct BirdsEye {
  static constexpr std::string_view kType = "birds_eye";

  VoxelGrid grid;
  std::string points = "sweep";

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
