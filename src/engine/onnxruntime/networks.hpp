#pragma once

#include "engine/network.hpp"
#include "engine/onnxruntime/session.hpp"

namespace zerohop::ort {

/// Runs `provider`, which suits the queue's device, straight on that device's memory.
OpenedNetwork open_direct(Queue& queue, const NetworkRequest& request, Provider provider);

/// Runs the CPU provider for a device whose memory the host cannot read. Each batch waits for the
/// queue, and its tensors are copied to the host and back.
OpenedNetwork open_staged(Queue& queue, const NetworkRequest& request);

}  // namespace zerohop::ort
