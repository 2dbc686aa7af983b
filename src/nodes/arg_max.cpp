#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "kernels/map/tensor_jobs.hpp"
#include "nodes/map_node.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/tensor_nodes.hpp"

namespace zerohop::nodes {
namespace {

class ArgMaxNode final : public MapNode<ArgMaxJob> {
 public:
  explicit ArgMaxNode(const ArgMax& options)
      : axis_(options.axis),
        keeps_axis_(options.keep_axis),
        step_(options.tensor, options.output) {}

  Contract contract() const override { return {.name = "arg max", .place = Place::Device}; }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    const TensorSpec& input = step_.choose_input(arriving);
    axis_ = resolve_axis(input, axis_);
    step_.complete(contract, DataType::Int64, result_shape(input.shape));
  }

 private:
  ArgMaxJob prepare(Sample& sample, NodeContext& context) override {
    const Tensor from = step_.input_of(sample);
    return ArgMaxJob::of(from, step_.add_output(sample, result_shape(from.shape()), context),
                         axis_);
  }

  Shape result_shape(Shape shape) const {
    if (shape[axis_] == 0) {
      throw Error("misconfig.tensor",
                  fmt::format("axis {} of the shape {} is empty", axis_, to_string(shape)),
                  "drop such samples before it")
          .with_values("0 elements", "1 or more");
    }
    if (keeps_axis_) {
      shape[axis_] = 1;
      return shape;
    }
    std::array<std::int64_t, Shape::kMaxRank> extents{};
    std::copy(shape.begin() + axis_ + 1, shape.end(),
              std::copy_n(shape.begin(), axis_, extents.begin()));
    return Shape(std::span(extents).first(shape.rank() - 1));
  }

  int axis_;
  bool keeps_axis_;
  TensorStep step_;
};

const Saveable<ArgMax> kSaveable([](Fields& fields, ArgMax& node) {
  fields("axis", node.axis);
  fields("keep_axis", node.keep_axis);
  fields("tensor", node.tensor);
  fields("output", node.output);
});

}  // namespace

std::unique_ptr<Node> ArgMax::make() const {
  return std::make_unique<ArgMaxNode>(*this);
}

}  // namespace zerohop::nodes
