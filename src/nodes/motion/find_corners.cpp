#include <utility>

#include "core/device_array.hpp"
#include "core/options.hpp"
#include "kernels/flow/corners.hpp"
#include "kernels/map/mappers.hpp"
#include "kernels/map/tensor_jobs.hpp"
#include "nodes/motion/tensors.hpp"
#include "nodes/required.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/motion_nodes.hpp"

namespace zerohop::nodes {
namespace {

using namespace flow;

const Saveable<FindCorners> kSaveable([](Fields& fields, FindCorners& node) {
  fields("max_points", node.max_points);
  fields("threshold", node.threshold);
});

class FindCornersNode final : public Node {
 public:
  explicit FindCornersNode(const FindCorners& options)
      : options_(options),
        corners_{"corners", DataType::Float32, {options.max_points, 2}},
        scores_{"corner_scores", DataType::Float32, {options.max_points}} {
    require_within("the most points", options.max_points, 1, kMostPoints);
    require_within("the threshold", options.threshold, 1, 254);
  }

  Contract contract() const override {
    return {.name = "find corners",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .gives_tensors = {corners_, scores_}};
  }

  void open(NodeContext& context) override {
    mappers_ = std::make_unique<Work>(StageContext::of(context).queue());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    Queue& queue = StageContext::of(context).queue();
    const int rows = options_.max_points;
    for (Sample& sample : batch) {
      const ImageView& image = required_image(sample);
      const Plane plane = Plane::in(grey_.reserve(queue, Plane::bytes_for(image.size)), image.size);
      const CornerGrid cells = CornerGrid::over(image.size, rows, ranks_.reserve(queue, rows));
      mappers_->enqueue(MakeGrey{plane.grid(), image, plane});
      mappers_->enqueue(ClearJob::of(cells.ranks, cells.cells()));
      mappers_->enqueue(
          RankCorners{{image.size.height, image.size.width}, plane, cells, options_.threshold});
      mappers_->enqueue(ListCorners{{1, rows},
                                    cells,
                                    ToSource::of(sample.region(), image.size),
                                    give_tensor<Point>(sample, corners_, context, 0),
                                    give_tensor<float>(sample, scores_, context, 1)});
      context.emit(std::move(sample));
    }
  }

 private:
  using Work = Mappers<MakeGrey, ClearJob, RankCorners, ListCorners>;

  FindCorners options_;
  TensorSpec corners_;
  TensorSpec scores_;
  std::unique_ptr<Work> mappers_;
  DeviceArray<std::uint8_t> grey_;
  DeviceArray<Rank> ranks_;
};

}  // namespace

std::unique_ptr<Node> FindCorners::make() const {
  return std::make_unique<FindCornersNode>(*this);
}

}  // namespace zerohop::nodes
