#pragma once

#include <memory>
#include <optional>

#include "zerohop/node.hpp"
#include "zerohop/plan.hpp"

namespace zerohop {

/// All that planning needs to know of a device, so that it needs no device.
struct PlanTarget {
  Device device = Device::cpu();
  /// Host and device nodes see different memory.
  bool is_asynchronous = false;
  /// The host can read the objects that kernels write.
  bool maps_objects = false;
  /// Of one device.
  int batch = 1;
  /// All of the run's. `device` is the first, and the others are like it.
  Devices devices = device;

  int lanes() const { return static_cast<int>(devices.list().size()); }
};

/// What a built-in node may derive from, beside Node, to take a part in planning.
class Plannable {
 public:
  /// One node that does the work of this one and of `next`, its only reader; or null. The result
  /// is fitted afresh, and is offered the node after `next` in turn.
  virtual std::unique_ptr<Node> fuse(const Node& /*next*/) const { return nullptr; }

  /// Adds fusions, choices, layers and memory. The node is not open, and there may be no GPU.
  virtual void explain(PlanStep& /*step*/, const PlanTarget& /*target*/) const {}

  /// It works on one frame in so many, so the run's usual batch is that much larger.
  virtual int frames_per_item() const { return 1; }

  /// It takes Stream::sound, which sources keep only for such nodes.
  virtual bool listens() const { return false; }

  /// It takes Stream::packets, which sources keep only for such nodes, so many seconds back.
  virtual std::optional<double> replay_seconds() const { return std::nullopt; }

  /// It is a source that starts with no set number of streams.
  virtual bool is_open_ended() const { return false; }

  /// It needs no data on a device, and one of it serves all of a run's devices.
  virtual bool sees_all_streams() const { return false; }

 protected:
  ~Plannable() = default;
};

}  // namespace zerohop
