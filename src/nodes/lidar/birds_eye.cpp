#include "core/sample_internals.hpp"
#include "kernels/lidar/view_jobs.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "nodes/lidar/grid.hpp"

namespace zerohop::nodes {
namespace {

using namespace lidar;

const Saveable<BirdsEye> kSaveable([](Fields& fields, BirdsEye& node) {
  list_grid(fields, node.grid);
  fields("points", node.points);
});

class BirdsEyeNode final : public GridNode<ClearJob, RaiseColumns, PaintColumns> {
 public:
  explicit BirdsEyeNode(const BirdsEye& options) : GridNode(options.grid), cloud_{options.points} {}

  Contract contract() const override {
    return {.name = "bird's eye", .place = Place::Device, .gives_image = true};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    cloud_ = need_cloud(contract, arriving, cloud_.name);
  }

 private:
  void work_on(Sample& sample, NodeContext& context) override {
    const Cloud cloud = cloud_in(sample, cloud_);
    const Size size{cells().counts[1], cells().counts[0]};
    const Buffer pixels = context.acquire(std::size_t{3} * cells().columns());
    int* const heights = heights_.reserve(queue(), cells().columns());

    enqueue(ClearJob::of(heights, cells().columns()));
    enqueue(RaiseColumns{cloud.grid(), cloud, cells(), heights});
    enqueue(PaintColumns{{size.height, size.width}, heights, pixels.as<std::uint8_t>()});
    SampleInternals::set_size(sample, size);
    sample.set_image(Image::from_rgb(pixels, size));
  }

  TensorSpec cloud_;
  DeviceArray<int> heights_;
};

}  // namespace

std::unique_ptr<Node> BirdsEye::make() const {
  return std::make_unique<BirdsEyeNode>(*this);
}

}  // namespace zerohop::nodes
