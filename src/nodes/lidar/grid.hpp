#pragma once

#include <string>
#include <utility>

#include "core/device_array.hpp"
#include "kernels/lidar/cells.hpp"
#include "kernels/map/mappers.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/lidar_nodes.hpp"

// What the nodes that work on a VoxelGrid share.

namespace zerohop::nodes {

inline constexpr std::int64_t kAny = Shape::kDynamic;
inline constexpr int kMostFeatures = 64;
inline constexpr const char* kPlanStarts = "bev_starts";
inline constexpr const char* kPlanPoints = "bev_points";

void list_grid(Fields& fields, VoxelGrid& grid);
/// Throws misconfig.option.
lidar::Cells cells_of(const VoxelGrid& grid);

/// For Node::fit. Returns the spec of a tensor of points, with its features if those are known.
TensorSpec need_cloud(Contract& contract, std::span<const TensorSpec> arriving,
                      const std::string& name);
lidar::Cloud cloud_in(const Sample& sample, const TensorSpec& spec);

/// A node that enqueues a series of jobs for each sample.
template <class... Jobs>
class GridNode : public Node {
 public:
  explicit GridNode(const VoxelGrid& grid) : cells_(cells_of(grid)) {}

  void open(NodeContext& context) override {
    queue_ = &StageContext::of(context).queue();
    mappers_ = std::make_unique<Mappers<Jobs...>>(*queue_);
  }

  void process(std::span<Sample> batch, NodeContext& context) final {
    for (Sample& sample : batch) {
      work_on(sample, context);
      context.emit(std::move(sample));
    }
  }

 protected:
  const lidar::Cells& cells() const { return cells_; }
  Queue& queue() const { return *queue_; }

  template <class Job>
  void enqueue(const Job& job) const {
    mappers_->enqueue(job);
  }

 private:
  virtual void work_on(Sample& sample, NodeContext& context) = 0;

  lidar::Cells cells_;
  Queue* queue_ = nullptr;
  std::unique_ptr<Mappers<Jobs...>> mappers_;
};

}  // namespace zerohop::nodes
