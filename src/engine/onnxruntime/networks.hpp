#pragma once

#include "engine/network.hpp"
#include "engine/onnxruntime/session.hpp"
#include "zerohop/error.hpp"

namespace zerohop::ort {

/// What opening throws for an output whose first axis is not the batch.
struct NoBatchAxis : Error {
  explicit NoBatchAxis(const Error& error) : Error(error) {}
};

/// Runs `provider`, which suits the queue's device, straight on that device's memory.
OpenedNetwork open_direct(Queue& queue, const NetworkRequest& request, Provider provider);

/// Runs the CPU provider for a device whose memory the host cannot read. Each batch waits for the
/// queue, and its tensors are copied to the host and back.
OpenedNetwork open_staged(Queue& queue, const NetworkRequest& request);

}  // namespace zerohop::ort
