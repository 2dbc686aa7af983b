#include "kernels/map/tensor_jobs.hpp"
#include "nodes/map_node.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/tensor_nodes.hpp"

namespace zerohop::nodes {
namespace {

class CastNode final : public MapNode<CastJob> {
 public:
  explicit CastNode(const Cast& options) : to_(options.to), step_(options.tensor, options.output) {}

  Contract contract() const override { return {.name = "cast", .place = Place::Device}; }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    step_.complete(contract, to_, step_.choose_input(arriving).shape);
  }

 private:
  CastJob prepare(Sample& sample, NodeContext& context) override {
    const Tensor from = step_.input_of(sample);
    return CastJob::of(from, step_.add_output(sample, from.shape(), context));
  }

  DataType to_;
  TensorStep step_;
};

const Saveable<Cast> kSaveable([](Fields& fields, Cast& node) {
  fields("to", node.to);
  fields("tensor", node.tensor);
  fields("output", node.output);
});

}  // namespace

std::unique_ptr<Node> Cast::make() const {
  return std::make_unique<CastNode>(*this);
}

}  // namespace zerohop::nodes
