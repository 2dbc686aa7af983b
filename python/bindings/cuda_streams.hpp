#pragma once

#include <cstdint>

#include "zerohop/device.hpp"

// Ordering one CUDA stream behind another, through the driver alone. The calling thread's own
// device stays as it is.

namespace zerohop::python {

/// A CUstream, as DLPack passes it.
using StreamHandle = std::uintptr_t;
inline constexpr StreamHandle kLegacyDefaultStream = 1;

/// What is enqueued on `later` from now on waits for all that `earlier` has now. The host does not.
void order_streams(Device gpu, StreamHandle earlier, StreamHandle later);
/// Sleeps until all that it has is done.
void await_stream(Device gpu, StreamHandle stream);

}  // namespace zerohop::python
