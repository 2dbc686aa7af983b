#include "zerohop/graph.hpp"

#include <utility>

#include "runtime/pipeline.hpp"

namespace zerohop {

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

Run Graph::build(const RunOptions& options) const {
  const auto open = [&] { return open_device(options.device, options.memory); };
  return Run(std::make_unique<Pipeline>(*this, options, open));
}

}  // namespace zerohop
