#include "zerohop/graph.hpp"

#include <utility>

#include "runtime/pipeline.hpp"

namespace zerohop {
namespace {

class FunctionNode final : public Node {
 public:
  FunctionNode(Contract contract, std::function<bool(Sample&, NodeContext&)> keep)
      : contract_(std::move(contract)), keep_(std::move(keep)) {}

  Contract contract() const override { return contract_; }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      if (keep_(sample, context)) {
        context.emit(std::move(sample));
      }
    }
  }

 private:
  Contract contract_;
  std::function<bool(Sample&, NodeContext&)> keep_;
};

}  // namespace

Graph& Graph::add(const Graph& fragment) {
  // Copied first, because a graph may be added to itself.
  for (NodeFactory& factory : std::vector(fragment.factories_)) {
    append(std::move(factory));
  }
  return *this;
}

Graph& Graph::append(NodeFactory factory) {
  factories_.push_back(std::move(factory));
  return *this;
}

Graph& Graph::append(Contract contract, std::function<bool(Sample&, NodeContext&)> keep) {
  if (contract.role == Role::Source) {
    throw Error("misconfig.graph", "a function cannot be a source, because it is given no samples",
                "derive a class from Node, or push to nodes::Input");
  }
  return add(FunctionNode(std::move(contract), std::move(keep)));
}

Run Graph::build(const RunOptions& options) const {
  const auto open = [&] { return open_device(options.device, options.memory); };
  return Run(std::make_unique<Pipeline>(*this, options, open));
}

}  // namespace zerohop
