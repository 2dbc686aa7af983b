#pragma once

#include <memory>
#include <vector>

#include "runtime/flow.hpp"
#include "zerohop/graph.hpp"

namespace zerohop {

inline constexpr int kLargestBatch = 256;

struct CheckedGraph {
  /// Causes come before their effects. The rest is of use only if there are none.
  std::vector<Error> problems;
  Flow flow;
  std::unique_ptr<PathGuard> paths;

  void throw_if_unfit() const {
    if (!problems.empty()) {
      throw Error(problems.front());
    }
  }
};

/// Makes the graph's nodes and fits them together. It needs no device and changes nothing.
CheckedGraph check(const Graph& graph, const RunOptions& options);

}  // namespace zerohop
