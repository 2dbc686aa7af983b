#include <algorithm>
#include <utility>

#include "core/options.hpp"
#include "kernels/flow/camera_fit.hpp"
#include "kernels/team/batch_of.hpp"
#include "nodes/motion/tensors.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {
namespace {

using flow::FitCamera;

const Saveable<CameraMotion> kSaveable([](Fields& fields, CameraMotion& node) {
  fields("tolerance", node.tolerance);
});

class CameraMotionNode final : public Node {
 public:
  explicit CameraMotionNode(const CameraMotion& options) : tolerance_(options.tolerance) {
    require_within("the tolerance", tolerance_, 0.00001F, 1.0F);
  }

  Contract contract() const override {
    return {.name = "camera motion", .place = Place::Device, .gives_tensors = {matrix_, inliers_}};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    const std::int64_t rows =
        need_tensor(contract, arriving, {kPoints, DataType::Float32, {Shape::kDynamic, 2}})[0];
    require_within<std::int64_t>("the number of points", rows, 1, kMostPoints);
    need_tensor(contract, arriving, previous_ = {kPreviousPoints, DataType::Float32, {rows, 2}});
    need_tensor(contract, arriving, status_ = {kPointStatus, DataType::UInt8, {rows}});
  }

  void open(NodeContext& context) override {
    work_ = std::make_unique<Work>(StageContext::of(context).queue(), context.batch_size(), rows());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    work_->fits.enqueue(batch.size(), [&](int item) {
      Sample& sample = batch[item];
      const int longer_side = std::max(sample.size().width, sample.size().height);
      return FitCamera{.previous = tensor_like(sample, previous_).data<Point>(),
                       .points = sample.tensor(kPoints).data<Point>(),
                       .status = tensor_like(sample, status_).data<PointStatus>(),
                       .rows = rows(),
                       // Points are not placed more finely than this.
                       .tolerance = std::max(tolerance_ * longer_side, 0.5F),
                       .scratch = work_->scratch[item],
                       .tracked = work_->tracked[item],
                       .matrix = give_tensor<float>(sample, matrix_, context, 0),
                       .inliers = give_tensor<int>(sample, inliers_, context, 1)};
    });
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

 private:
  struct Work {
    Work(Queue& queue, int batch, int rows)
        : fits(queue, batch), scratch(queue, batch, 1), tracked(queue, batch, rows) {}

    BatchOf<FitCamera> fits;
    ForEachItem<FitCamera::Scratch> scratch;
    ForEachItem<int> tracked;
  };

  int rows() const { return static_cast<int>(status_.shape[0]); }

  float tolerance_;
  TensorSpec matrix_{kCameraMotion, DataType::Float32, {2, 3}};
  TensorSpec inliers_{"camera_inliers", DataType::Int32, {1}};
  TensorSpec previous_;
  TensorSpec status_;
  std::unique_ptr<Work> work_;
};

}  // namespace

std::unique_ptr<Node> CameraMotion::make() const {
  return std::make_unique<CameraMotionNode>(*this);
}

}  // namespace zerohop::nodes
