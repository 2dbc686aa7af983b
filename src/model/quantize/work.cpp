#include "model/quantize/work.hpp"

#include "model/quantize/probe.hpp"

namespace zerohop::quantize {
namespace {

/// Tensor cores multiply about this often while memory moves one FP16 value.
constexpr double kMultiplicationsPerValue = 200;

double elements_in(std::span<const std::int64_t> extents) {
  return static_cast<double>(rewrite::product(extents).value_or(0));
}

}  // namespace

Work::Work(const rewrite::Draft& draft, const Frames& frames) {
  std::vector<std::string> tensors;
  for (int index = 0; index < draft.graph().node_size(); ++index) {
    const onnx::NodeProto& node = draft.graph().node(index);
    if (rewrite::type_of(node) == "Conv") {
      amounts_[index] = {};
      tensors.insert(tensors.end(),
                     {rewrite::input_of(node, 0), rewrite::input_of(node, 1), node.output(0)});
    }
  }
  const auto shapes = measure_shapes(draft, frames, tensors);
  for (auto& [index, amount] : amounts_) {
    const onnx::NodeProto& node = draft.graph().node(index);
    const double read = elements_in(shapes.at(node.input(0)));
    const double written = elements_in(shapes.at(node.output(0)));
    amount.multiplications = written * elements_in(std::span(shapes.at(node.input(1))).subspan(1));
    amount.cost = amount.multiplications + kMultiplicationsPerValue * (read + written);
    total_.multiplications += amount.multiplications;
    total_.cost += amount.cost;
  }
}

double Work::share_of_multiplications(const Group& group) const {
  return share_of(group, &Amount::multiplications);
}

double Work::share_of_cost(const Group& group) const {
  return share_of(group, &Amount::cost);
}

double Work::share_of(const Group& group, double Amount::* kind) const {
  double sum = 0;
  for (const Layer& layer : group.layers) {
    sum += amounts_.at(layer.node).*kind;
  }
  return sum / total_.*kind;
}

}  // namespace zerohop::quantize
