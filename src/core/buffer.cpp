#include "zerohop/buffer.hpp"

#include <cstdlib>
#include <utility>

#include <fmt/format.h>

#include "core/arithmetic.hpp"
#include "zerohop/error.hpp"

namespace zerohop {

Buffer::Buffer(std::shared_ptr<void> data, std::size_t size, Memory memory, Device device)
    : data_(std::move(data)), size_(size), memory_(memory), device_(device) {}

Buffer Buffer::allocate(std::size_t size) {
  constexpr std::size_t kAlignment = 256;
  void* const data = std::aligned_alloc(kAlignment, round_up(size + 1, kAlignment));
  if (data == nullptr) {
    throw Error("resource.memory", fmt::format("cannot allocate {} bytes of host memory", size),
                "use a smaller batch or fewer streams");
  }
  return {std::shared_ptr<void>(data, std::free), size};
}

Buffer Buffer::slice(std::size_t offset, std::size_t size) const {
  if (offset > size_ || size > size_ - offset) {
    throw Error("misconfig.bounds",
                fmt::format("{} bytes at offset {} do not fit a buffer of {}", size, offset, size_),
                "take a slice that lies inside the buffer");
  }
  return {std::shared_ptr<void>(data_, data() + offset), size, memory_, device_};
}

}  // namespace zerohop
