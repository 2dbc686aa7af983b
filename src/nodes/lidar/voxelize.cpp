#include <algorithm>

#include "core/options.hpp"
#include "kernels/lidar/voxel_jobs.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "nodes/lidar/grid.hpp"

namespace zerohop::nodes {
namespace {

using namespace lidar;

const Saveable<Voxelize> kSaveable([](Fields& fields, Voxelize& node) {
  list_grid(fields, node.grid);
  fields("max_points", node.max_points);
  fields("max_voxels", node.max_voxels);
  fields("points", node.points);
});

class VoxelizeNode final
    : public GridNode<ClearJob, LocatePoints, MarkVoxels, OpenVoxels, FillVoxels> {
 public:
  explicit VoxelizeNode(const Voxelize& options)
      : GridNode(options.grid),
        options_(options),
        values_{"voxels", DataType::Float32, {options.max_voxels, options.max_points, kAny}},
        coords_{"voxel_coords", DataType::Int32, {options.max_voxels, 4}},
        counts_{"voxel_points", DataType::Int32, {options.max_voxels}} {
    require_within("the most points of a voxel", options.max_points, 1, 1024);
    require_within("the most voxels", options.max_voxels, 1, (1 << 26) / options.max_points);
  }

  Contract contract() const override { return {.name = "voxelize", .place = Place::Device}; }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    cloud_ = need_cloud(contract, arriving, options_.points);
    values_.shape[2] = cloud_.shape[1];
    contract.gives_tensors = {values_, coords_, counts_, totals_};
  }

  void open(NodeContext& context) override {
    GridNode::open(context);
    sorter_ = make_on<Sorter>(queue());
    starts_.reserve(queue(), options_.max_voxels);
    enqueue(ClearJob::of(has_overflowed_.reserve(queue(), 1), 1));
    answer_ = queue().device().allocate(sizeof(int), Purpose::Staging);
  }

  void close(NodeContext& context) override {
    queue().copy(has_overflowed_.buffer().slice(0, sizeof(int)), answer_);
    queue().synchronize();
    if (*answer_.as<int>() != 0) {
      context.warn(fmt::format(
          "a sweep had more than the {} voxels that max_voxels allows; voxel_totals counts the "
          "points that were lost",
          options_.max_voxels));
    }
  }

 private:
  void work_on(Sample& sample, NodeContext& context) override {
    const Cloud cloud = cloud_in(sample, cloud_);
    values_.shape[2] = cloud.features;
    const Voxels voxels{.most = options_.max_voxels,
                        .most_points = options_.max_points,
                        .starts = starts_.data(),
                        .counts = give_tensor<int>(sample, counts_, context, 0),
                        .coords = give_tensor<std::array<int, 4>>(sample, coords_, context, 1),
                        .totals = give_tensor<VoxelTotals>(sample, totals_, context, 2)};
    std::uint32_t* const keys = keys_.reserve(queue(), cloud.count);
    int* const numbers = numbers_.reserve(queue(), cloud.count + 1);

    enqueue(LocatePoints{cloud.grid(), cloud, cells(), keys});
    const SortedKeys sorted = sorter_->sort(keys, cloud.count, cells().invalid());
    enqueue(MarkVoxels{{1, cloud.count + 1}, sorted, cells(), numbers, voxels.totals});
    sorter_->sum_earlier(numbers, cloud.count + 1);
    enqueue(OpenVoxels{{1, std::max(cloud.count, voxels.most)},
                       sorted,
                       cells(),
                       numbers,
                       voxels,
                       has_overflowed_.data()});
    enqueue(FillVoxels{{voxels.most, voxels.most_points},
                       cloud,
                       sorted.origins,
                       voxels,
                       give_tensor<float>(sample, values_, context, 3)});
  }

  Voxelize options_;
  TensorSpec cloud_;
  TensorSpec values_;
  TensorSpec coords_;
  TensorSpec counts_;
  TensorSpec totals_{"voxel_totals", DataType::Int32, {sizeof(VoxelTotals) / sizeof(int)}};
  std::unique_ptr<Sorter> sorter_;
  DeviceArray<std::uint32_t> keys_;
  DeviceArray<int> numbers_;
  DeviceArray<int> starts_;
  DeviceArray<int> has_overflowed_;
  Buffer answer_;
};

}  // namespace

std::unique_ptr<Node> Voxelize::make() const {
  return std::make_unique<VoxelizeNode>(*this);
}

}  // namespace zerohop::nodes
