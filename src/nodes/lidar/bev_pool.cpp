#include <algorithm>
#include <climits>

#include "core/options.hpp"
#include "kernels/lidar/bev_jobs.hpp"
#include "kernels/rearrange/rearranger.hpp"
#include "nodes/lidar/grid.hpp"
#include "nodes/pixel_words.hpp"

// A plan, and its use.

namespace zerohop::nodes {
namespace {

using namespace lidar;

const Saveable<BEVPoolPlan> kSaveablePlan([](Fields& fields, BEVPoolPlan& node) {
  list_grid(fields, node.grid);
  fields("geometry", node.geometry);
});

const Saveable<BEVPool> kSaveablePool([](Fields& fields, BEVPool& node) {
  list_grid(fields, node.grid);
  fields("depth", node.depth);
  fields("features", node.features);
  fields("layout", node.layout, kLayouts);
  fields("output", node.output);
});

/// Of the first four axes.
std::int64_t frustum_points(const Shape& shape) {
  const bool is_known = std::count(shape.begin(), shape.begin() + 4, kAny) == 0;
  return is_known ? shape[0] * shape[1] * shape[2] * shape[3] : kAny;
}

class PlanNode final : public GridNode<LocatePoints, FindStarts> {
 public:
  explicit PlanNode(const BEVPoolPlan& options)
      : GridNode(options.grid),
        geometry_{options.geometry, DataType::Float32, {kAny, kAny, kAny, kAny, 3}},
        starts_{kPlanStarts, DataType::Int32, {cells().count() + 1}} {}

  Contract contract() const override {
    return {.name = "plan BEV pool", .place = Place::Device, .consumes_tensors = true};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    points_.shape[0] = frustum_points(need_tensor(contract, arriving, geometry_));
    contract.gives_tensors = {starts_, points_};
  }

  void open(NodeContext& context) override {
    GridNode::open(context);
    sorter_ = make_on<Sorter>(queue());
  }

 private:
  void work_on(Sample& sample, NodeContext& context) override {
    const Tensor geometry = tensor_like(sample, geometry_);
    points_.shape[0] = frustum_points(geometry.shape());
    const Cloud cloud{geometry.data<float>(), static_cast<int>(points_.shape[0]), 3};
    std::uint32_t* const keys = keys_.reserve(queue(), cloud.count);

    enqueue(LocatePoints{cloud.grid(), cloud, cells(), keys});
    enqueue(FindStarts{{1, std::max(cloud.count, cells().count() + 1)},
                       sorter_->sort(keys, cloud.count, cells().invalid()),
                       cells().count(),
                       give_tensor<int>(sample, starts_, context, 0),
                       give_tensor<int>(sample, points_, context, 1)});
  }

  TensorSpec geometry_;
  TensorSpec starts_;
  TensorSpec points_{kPlanPoints, DataType::Int32, {kAny}};
  std::unique_ptr<Sorter> sorter_;
  DeviceArray<std::uint32_t> keys_;
};

class PoolNode final : public GridNode<PoolCells> {
 public:
  explicit PoolNode(const BEVPool& options)
      : GridNode(options.grid),
        is_channels_last_(options.layout == TensorLayout::Nhwc),
        depth_{options.depth, DataType::Float32, {kAny, kAny, kAny, kAny}},
        features_{options.features, DataType::Float32},
        starts_{kPlanStarts, DataType::Int32, {cells().count() + 1}},
        pooled_{
            options.output, DataType::Float32, {1, kAny, cells().counts[1], cells().counts[0]}} {}

  Contract contract() const override {
    return {.name = "BEV pool", .place = Place::Device, .consumes_tensors = true};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    expect_beside(need_tensor(contract, arriving, depth_));
    const std::int64_t channels = channels_in(need_tensor(contract, arriving, features_));
    need_tensor(contract, arriving, starts_);
    need_tensor(contract, arriving, points_);
    pooled_.shape[1] = channels == kAny ? kAny : channels * cells().counts[2];
    contract.gives_tensors = {pooled_};
  }

  void open(NodeContext& context) override {
    GridNode::open(context);
    rearranger_ = make_on<Rearranger>(queue());
  }

 private:
  void expect_beside(const Shape& depth) {
    features_.shape = is_channels_last_ ? Shape{depth[0], depth[2], depth[3], kAny}
                                        : Shape{depth[0], kAny, depth[2], depth[3]};
    points_.shape[0] = frustum_points(depth);
  }

  std::int64_t channels_in(const Shape& features) const {
    return features[is_channels_last_ ? 3 : 1];
  }

  /// Each pixel's features are read once for each depth, so it pays to lay them out for that.
  const float* packed(const Tensor& features) {
    constexpr std::size_t kPackBytes = PoolCells::kPack * sizeof(float);
    const Shape& shape = features.shape();
    const std::int64_t pitch = round_up<std::int64_t>(channels_in(shape), PoolCells::kPack);
    if (is_channels_last_ && pitch == channels_in(shape) &&
        reinterpret_cast<std::uintptr_t>(features.data<float>()) % kPackBytes == 0) {
      return features.data<float>();
    }
    const std::int64_t row = pitch * shape[is_channels_last_ ? 2 : 3];
    const std::int64_t camera = row * shape[is_channels_last_ ? 1 : 2];
    require_within<std::int64_t>("the number of features", camera * shape[0], 0, INT_MAX);
    packed_.reserve(queue(), camera * shape[0]);
    const Shape strides =
        is_channels_last_ ? Shape{camera, row, pitch, 1} : Shape{camera, 1, row, pitch};
    rearranger_->enqueue(features, {packed_.buffer(), DataType::Float32, shape, strides});
    return packed_.data();
  }

  void work_on(Sample& sample, NodeContext& context) override {
    const Tensor depth = tensor_like(sample, depth_);
    expect_beside(depth.shape());
    const Tensor features = tensor_like(sample, features_);
    const int channels = static_cast<int>(channels_in(features.shape()));
    const int pixels = static_cast<int>(depth.shape()[2] * depth.shape()[3]);
    pooled_.shape[1] = std::int64_t{channels} * cells().counts[2];
    enqueue(PoolCells{.grid = {divide_up(channels, PoolCells::kChannels), cells().count()},
                      .columns = cells().columns(),
                      .starts = tensor_like(sample, starts_).data<int>(),
                      .points = tensor_like(sample, points_).data<int>(),
                      .point_count = static_cast<int>(points_.shape[0]),
                      .depth = depth.data<float>(),
                      .depths = static_cast<int>(depth.shape()[1]),
                      .pixels = pixels,
                      .features = packed(features),
                      .channels = channels,
                      .pooled = give_tensor<float>(sample, pooled_, context, 0)});
  }

  bool is_channels_last_;
  TensorSpec depth_;
  TensorSpec features_;
  TensorSpec starts_;
  TensorSpec points_{kPlanPoints, DataType::Int32, {kAny}};
  TensorSpec pooled_;
  std::unique_ptr<Rearranger> rearranger_;
  DeviceArray<float> packed_;
};

}  // namespace

std::unique_ptr<Node> BEVPoolPlan::make() const {
  return std::make_unique<PlanNode>(*this);
}

std::unique_ptr<Node> BEVPool::make() const {
  return std::make_unique<PoolNode>(*this);
}

}  // namespace zerohop::nodes
