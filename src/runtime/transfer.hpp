#pragma once

#include <memory>

#include "zerohop/node.hpp"

namespace zerohop {

/// The node that the planner inserts to copy data between the host and the device.
struct Transfer {
  Place to = Place::Host;
  bool image = false;
  bool objects = false;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop
