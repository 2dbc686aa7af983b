// The nodes for points, point clouds and proposals.

#include "bindings.hpp"
#include "builtin_node.hpp"

namespace zerohop::python {
namespace {

using namespace nodes;

void bind_motion_nodes(nb::module_& module) {
  constexpr const char* kThreshold = "For corners, in grey levels.";
  bind_node<FindCorners>(
      module, "FindCorners",
      "Gives the strongest FAST corner in each cell of a grid, as `corners` and `corner_scores`.",
      field("max_points", &FindCorners::max_points, "The most cells."),
      field("threshold", &FindCorners::threshold, kThreshold));
  bind_node<TrackPoints>(
      module, "TrackPoints",
      "Follows corners by pyramidal Lucas-Kanade, and adds new ones as they are lost. It gives "
      "`points`, `previous_points`, `point_ids`, `point_residuals` and `point_status`, which is 0 "
      "for an empty row, 1 for a tracked point, 2 for a new one and 3 for a lost one.",
      field("max_points", &TrackPoints::max_points),
      field("threshold", &TrackPoints::threshold, kThreshold),
      field("window", &TrackPoints::window, "An odd number of pixels, from 5 to 29."),
      field("levels", &TrackPoints::levels, "The image and its halvings."),
      field("max_residual", &TrackPoints::max_residual,
            "A point whose residual is greater is lost."));
  bind_node<CameraMotion>(
      module, "CameraMotion",
      "Gives the motion that most tracked points share, as `camera_motion` and `camera_inliers`. A "
      "Track node after it moves its tracks with the picture.",
      field("tolerance", &CameraMotion::tolerance, "As a share of the frame's longer side."));
}

template <class Description, class... Fields>
void bind_grid_node(nb::module_& module, const char* name, const char* doc,
                    const Fields&... fields) {
  constexpr auto kGrid = &Description::grid;
  bind_node<Description>(module, name, doc,
                         field("low", kGrid, &VoxelGrid::low, "The grid's least x, y and z."),
                         field("high", kGrid, &VoxelGrid::high, "Its greatest."),
                         field("cell", kGrid, &VoxelGrid::cell, "A cell's sides."), fields...);
}

void bind_lidar_nodes(nb::module_& module) {
  bind_node<SweepInput>(
      module, "SweepInput",
      "Reads KITTI's .bin sweeps, as `sweep`. Each file, or each folder of them, is one stream.",
      field("sources", &SweepInput::sources).required(),
      field("features", &SweepInput::features, "The numbers that a point has."),
      field("fps", &SweepInput::fps, "Spaces the sweeps' times."));
  bind_grid_node<Voxelize>(
      module, "Voxelize",
      "Sorts points into `voxels`, with `voxel_coords`, `voxel_points` and `voxel_totals`.",
      field("max_points", &Voxelize::max_points, "Of one voxel."),
      field("max_voxels", &Voxelize::max_voxels), field("points", &Voxelize::points));
  bind_grid_node<PillarScatter>(
      module, "PillarScatter", "Puts each pillar's features at its place in a tensor of zeros.",
      field("features", &PillarScatter::features, "[pillars, channels]"),
      field("coords", &PillarScatter::coords, "[pillars, 4], as Voxelize gives it."),
      field("output", &PillarScatter::output));
  bind_grid_node<BEVPoolPlan>(
      module, "BEVPoolPlan",
      "Lists the frustum points of each cell, as `bev_starts` and `bev_points`.",
      field("geometry", &BEVPoolPlan::geometry, "[cameras, depths, height, width, 3]"));
  bind_grid_node<BEVPool>(module, "BEVPool",
                          "Sums depth times features over each cell's frustum points.",
                          field("depth", &BEVPool::depth, "[cameras, depths, height, width]"),
                          field("features", &BEVPool::features), field("layout", &BEVPool::layout),
                          field("output", &BEVPool::output));
  bind_grid_node<BirdsEye>(module, "BirdsEye", "Gives each sweep an image of it from above.",
                           field("points", &BirdsEye::points));
}

void bind_proposals(nb::module_& module) {
  using Rpn = RegionProposals;
  bind_node<Rpn>(
      module, "RegionProposals",
      "Turns an R-CNN's first head into `proposals`, `proposal_scores` and `proposal_count`.",
      field("objectness", &Rpn::objectness, "Each level's logits.").required(),
      field("deltas", &Rpn::deltas, "Each level's box deltas.").required(),
      field("anchor_sizes", &Rpn::anchor_sizes, "A list for each level.").required(),
      field("size", &Rpn::size, "Of the network's input.").required(),
      field("aspect_ratios", &Rpn::aspect_ratios, "Height over width."),
      field("picture_size", &Rpn::picture_size, "Of the picture in a padded input."),
      field("max_per_level", &Rpn::max_per_level), field("max_proposals", &Rpn::max_proposals),
      field("iou", &Rpn::iou), field("min_score", &Rpn::min_score),
      field("min_side", &Rpn::min_side));
}

}  // namespace

void bind_vision_nodes(nb::module_& module) {
  bind_motion_nodes(module);
  bind_lidar_nodes(module);
  bind_proposals(module);
}

}  // namespace zerohop::python
