#pragma once

#include <memory_resource>

namespace zerohop {

/// For small bookkeeping in the hot phase. Freed blocks are used again, so it stops calling the
/// heap once a run is steady. Any thread may use it, and it lasts as long as the process.
std::pmr::memory_resource& recycled_memory();

}  // namespace zerohop
