#include "core/device_context.hpp"

#include "core/cpu_device.hpp"

namespace zerohop {
namespace {

thread_local int warm_up_depth = 0;

}  // namespace

WarmUp::WarmUp() {
  ++warm_up_depth;
}

WarmUp::~WarmUp() {
  --warm_up_depth;
}

bool WarmUp::active() {
  return warm_up_depth > 0;
}

std::size_t DeviceContext::free_bytes() const {
  return available_host_bytes();
}

Buffer DeviceContext::allocate(std::size_t size, Purpose purpose) {
  const Memory memory = memory_for(purpose);
  if (!WarmUp::active()) {
    switch (memory) {
      case Memory::Host:
        ++counters_.hot_host_allocations;
        break;
      case Memory::Device:
        ++counters_.hot_device_allocations;
        break;
      case Memory::Pinned:
      case Memory::Mapped:
        ++counters_.hot_pinned_allocations;
        break;
    }
  }
  return allocate_memory(size, memory);
}

}  // namespace zerohop
