#include "core/queue.hpp"

#include "core/device_context.hpp"
#include "core/invariant.hpp"

namespace zerohop {

void Queue::copy(const Buffer& from, const Buffer& to) {
  ensure(from.size() <= to.size(), "a copy is larger than its destination");
  copy_bytes(from.data(), to.data(), from.size());
  if (from.host_readable() && !to.host_readable()) {
    device_.counters().bytes_to_device += from.size();
  } else if (!from.host_readable() && to.host_readable()) {
    device_.counters().bytes_to_host += from.size();
  }
}

Buffer Queue::upload(std::span<const std::byte> bytes) {
  Buffer buffer = device_.allocate(bytes.size(), Purpose::Device);
  copy(borrowed(bytes.data(), bytes.size()), buffer);
  synchronize();
  return buffer;
}

void Queue::defer(const std::function<void()>& /*kernel*/) {
  throw internal_error("a CPU kernel was enqueued on a GPU");
}

}  // namespace zerohop
