#include "core/heap.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>

#include <malloc.h>

namespace zerohop {

// Once a large block has been freed, glibc lets each thread's heap keep twice that size, out of
// malloc_trim's reach. Every run has new threads, so all the heaps would fill in turn.
void release_free_memory() {
#ifdef __GLIBC__
  static std::once_flag once;
  std::call_once(once, [] {
    constexpr int kInitialThreshold = 128 << 10;
    constexpr std::array kUsersOwn{"GLIBC_TUNABLES", "MALLOC_MMAP_THRESHOLD_",
                                   "MALLOC_TRIM_THRESHOLD_"};
    if (std::ranges::none_of(kUsersOwn,
                             [](const char* name) { return std::getenv(name) != nullptr; })) {
      mallopt(M_MMAP_THRESHOLD, kInitialThreshold);
      mallopt(M_TRIM_THRESHOLD, kInitialThreshold);
    }
  });
  malloc_trim(0);
#endif
}

}  // namespace zerohop
