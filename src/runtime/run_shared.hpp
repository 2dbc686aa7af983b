#pragma once

#include <vector>

#include "core/device_context.hpp"
#include "runtime/journal.hpp"
#include "runtime/path_guard.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// What all the stages of a run share.
struct RunShared {
  RunOptions options;
  /// Of one device.
  int device_batch = 1;
  /// The run's devices, and the one for nodes that run on the host.
  std::vector<DeviceContext*> devices;
  DeviceContext* host = nullptr;
  Journal* journal = nullptr;
  PathGuard* paths = nullptr;
  /// A join pairs two sources stream by stream, so their first streams share a device, and so on.
  bool pairs_sources = false;

  int lanes() const { return static_cast<int>(devices.size()); }
  /// Of a stage: enough for every device.
  int batch_size() const { return device_batch * lanes(); }
};

}  // namespace zerohop
