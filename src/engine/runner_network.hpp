#pragma once

#include <memory>
#include <string_view>

#include "engine/runner.hpp"

namespace zerohop {

/// How a Runner joins the work of a queue.
enum class Route {
  /// It computes on the CPU, in the queue's turn and straight on the device's memory.
  Cpu,
  /// It enqueues its own work on the queue's CUDA stream.
  Stream,
  /// It computes on the CPU for a device whose memory the host cannot read. Each batch waits for
  /// the queue, and its tensors are copied to the host and back.
  Staged,
};

/// What the runner's tensors must be allocated for.
Purpose purpose_on(Route route);
/// For the end of a report's detail. Empty unless there are copies.
std::string_view describe_copies(Route route);

std::unique_ptr<Network> as_network(Queue& queue, std::shared_ptr<Runner> runner, Route route);

}  // namespace zerohop
