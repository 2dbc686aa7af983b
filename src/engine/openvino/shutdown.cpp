#include "engine/openvino/shutdown.hpp"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <ranges>
#include <utility>
#include <vector>

#include <unistd.h>

#include "engine/openvino/api.hpp"
#include "zerohop/error.hpp"

namespace zerohop::vino {
namespace {

struct Entry {
  void* object = nullptr;
  std::function<void()> free;
};

struct Registry {
  pid_t process = getpid();
  /// Set before `use` is taken, so that new users cannot keep the closing waiting.
  std::atomic<bool> is_closing = false;
  std::shared_mutex use;
  std::mutex entries_mutex;
  /// Oldest first.
  std::vector<Entry> entries;
};

Registry& registry() {
  // Never destroyed: networks may outlive this file's statics.
  static auto* const kept = new Registry();
  return *kept;
}

void close_all() {
  Registry& kept = registry();
  // A forked child has none of the threads that closing would wait for.
  if (kept.process != getpid()) {
    return;
  }
  kept.is_closing = true;
  const std::scoped_lock lock(kept.use);
  for (const Entry& entry : std::views::reverse(kept.entries)) {
    entry.free();
  }
  kept.entries.clear();
  api().core_free(api().core);
}

}  // namespace

std::shared_lock<std::shared_mutex> in_use() {
  std::shared_lock lock(registry().use);
  if (registry().is_closing) {
    throw Error("runtime.inference", "OpenVINO has closed, since the process is exiting",
                "finish with the model before main returns");
  }
  return lock;
}

void FreeUnlessClosed::operator()(void* object) const {
  Registry& kept = registry();
  const std::shared_lock use(kept.use);
  const std::scoped_lock lock(kept.entries_mutex);
  const auto entry = std::ranges::find(kept.entries, object, &Entry::object);
  if (entry != kept.entries.end()) {
    entry->free();
    kept.entries.erase(entry);
  }
}

void free_at_exit(void* object, std::function<void()> free) {
  // Exit handlers run last to first, and OpenVINO has made its map by the time a network exists.
  static std::once_flag registered;
  std::call_once(registered, [] { std::atexit(close_all); });
  const std::scoped_lock lock(registry().entries_mutex);
  registry().entries.push_back({object, std::move(free)});
}

}  // namespace zerohop::vino
