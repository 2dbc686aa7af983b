#pragma once

#include <functional>
#include <memory>
#include <shared_mutex>

// At exit OpenVINO frees its map of the processors, which its threads read whenever they leave a
// TBB arena. The core and each network keep such arenas, so all of them must be closed first, even
// those that a user's static Model still holds.

namespace zerohop::vino {

/// Holds the closing back while the core or a kept object is in use. Throws runtime.inference once
/// it has begun. A thread takes one at a time.
[[nodiscard]] std::shared_lock<std::shared_mutex> in_use();

struct FreeUnlessClosed {
  void operator()(void* object) const;
};

/// Freed by its owner or at exit, whichever comes first.
template <class Object>
using Kept = std::unique_ptr<Object, FreeUnlessClosed>;

void free_at_exit(void* object, std::function<void()> free);

/// For a network or a call, while `in_use`.
template <class Object>
Kept<Object> keep_until_exit(Object* object, void (*free)(Object*)) {
  free_at_exit(object, [object, free] { free(object); });
  return Kept<Object>(object);
}

}  // namespace zerohop::vino
