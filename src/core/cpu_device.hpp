#pragma once

#include <memory>

#include "core/device_context.hpp"

namespace zerohop {

std::shared_ptr<DeviceContext> open_cpu();

/// The cores that this process may use.
int available_cores();

}  // namespace zerohop
