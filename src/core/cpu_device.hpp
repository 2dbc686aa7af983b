#pragma once

#include <memory>

#include "core/device_context.hpp"

namespace zerohop {

std::shared_ptr<DeviceContext> open_cpu();

/// The cores that this process may use.
int available_cores();
/// The memory that it could take without swapping, within its container's limit.
std::size_t available_host_bytes();

}  // namespace zerohop
