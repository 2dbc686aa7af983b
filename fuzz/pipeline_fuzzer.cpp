#include <cstdlib>
#include <string>

#include "harness.hpp"
#include "zerohop/graph.hpp"

namespace zerohop {
namespace {

std::string rewritten(const std::string& accepted) {
  try {
    return Graph::from_json(accepted).to_json();
  } catch (const Error& error) {
    throw internal_error("a pipeline that was written does not open: " + error.cause());
  }
}

}  // namespace

void fuzz(std::string_view input) {
  // A mutated model's name must never be looked up on the hub.
  setenv("HF_HUB_OFFLINE", "1", 1);
  const Graph graph = Graph::from_json(input);
  const std::string written = graph.to_json();
  ensure(rewritten(written) == written, "a pipeline changes when it is written and read");
  graph.describe(Notation::Dot);

  RunOptions options = graph.options();
  options.device = Device::cuda();
  if (graph.validate(options).empty()) {
    graph.execution_plan(options).to_json();
  }
}

}  // namespace zerohop
