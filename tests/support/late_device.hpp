#pragma once

#include <memory>

#include "core/device_context.hpp"

namespace zerohop::testing {

/// A stand-in for a GPU that runs the CPU kernels. Each queue is a thread that starts its work
/// after seeded delays, and memory is filled with junk when it is allocated and when it is freed,
/// so a missing fence or a buffer released too soon shows as a wrong result or a sanitizer report.
std::shared_ptr<DeviceContext> open_late_device(unsigned seed, std::size_t free_bytes = 1UL << 32,
                                                int index = 0);

/// The most Purpose::Device memory that such a device has had allocated at once.
std::size_t most_bytes_held(const DeviceContext& late_device);

}  // namespace zerohop::testing
