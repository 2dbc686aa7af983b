#pragma once

#include <memory>
#include <vector>

#include "runtime/flow.hpp"

namespace zerohop {

/// The node that the planner inserts to copy data between the host and the device. With no items
/// it only passes samples on.
struct Transfer {
  Place to = Place::Host;
  std::vector<Item> items;
  /// It takes them from the run's other devices too.
  bool gathers = false;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop
