#include "kernels/lidar/bev_jobs.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "nodes/lidar/grid.hpp"

namespace zerohop::nodes {
namespace {

using namespace lidar;

const Saveable<PillarScatter> kSaveable([](Fields& fields, PillarScatter& node) {
  list_grid(fields, node.grid);
  fields("features", node.features);
  fields("coords", node.coords);
  fields("output", node.output);
});

class PillarScatterNode final : public GridNode<ClearJob, PlacePillars, PaintPillars> {
 public:
  explicit PillarScatterNode(const PillarScatter& options)
      : GridNode(options.grid),
        features_{options.features, DataType::Float32, {kAny, kAny}},
        coords_{options.coords, DataType::Int32, {kAny, 4}},
        canvas_{
            options.output, DataType::Float32, {1, kAny, cells().counts[1], cells().counts[0]}} {}

  Contract contract() const override {
    return {.name = "scatter pillars", .place = Place::Device, .consumes_tensors = true};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    const Shape features = need_tensor(contract, arriving, features_);
    coords_.shape[0] = features[0];
    need_tensor(contract, arriving, coords_);
    canvas_.shape[1] = features[1];
    contract.gives_tensors = {canvas_};
  }

 private:
  void work_on(Sample& sample, NodeContext& context) override {
    const Tensor features = tensor_like(sample, features_);
    coords_.shape[0] = features.shape()[0];
    const Tensor coords = tensor_like(sample, coords_);
    canvas_.shape[1] = features.shape()[1];
    const int columns = cells().columns();
    int* const pillars = pillars_.reserve(queue(), columns);
    float* const canvas = give_tensor<float>(sample, canvas_, context, 0);
    const PlacePillars placing{
        {1, coords.shape()[0]}, coords.data<std::array<int, 4>>(), cells(), pillars};

    // The longest goes first, so that a GPU has work while the rest is enqueued.
    enqueue(ClearJob::of(canvas, canvas_.shape.elements()));
    enqueue(ClearJob::of(pillars, columns));
    enqueue(placing);
    enqueue(PaintPillars{
        {features.shape()[0], features.shape()[1]}, placing, features.data<float>(), canvas});
  }

  TensorSpec features_;
  TensorSpec coords_;
  TensorSpec canvas_;
  DeviceArray<int> pillars_;
};

}  // namespace

std::unique_ptr<Node> PillarScatter::make() const {
  return std::make_unique<PillarScatterNode>(*this);
}

}  // namespace zerohop::nodes
