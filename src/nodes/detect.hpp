#pragma once

#include <memory>

#include "model/detector.hpp"
#include "zerohop/node.hpp"

namespace zerohop::nodes {

/// Preprocessing, the network and box decoding as one node, so that they share the network's own
/// buffers and one queue.
struct Detect {
  static constexpr std::string_view kType = "detect";

  std::shared_ptr<const Detector> detector;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
