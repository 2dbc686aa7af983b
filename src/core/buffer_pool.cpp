#include "core/buffer_pool.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace zerohop {
namespace {

constexpr std::size_t kAlignment = 256;

/// What a pool may take for buffers that it could do without.
std::size_t byte_budget(const DeviceContext& device, Purpose purpose) {
  constexpr std::size_t kUsual = std::size_t{1} << 30;
  constexpr std::size_t kShares = 16;
  const bool is_on_gpu = purpose == Purpose::Device && device.device().kind == DeviceKind::Cuda;
  return is_on_gpu ? std::max(kUsual, device.free_bytes() / kShares) : kUsual;
}

}  // namespace

BufferPool::BufferPool(DeviceContext& device, Purpose purpose, Count count)
    : device_(device), purpose_(purpose), count_(count) {}

Buffer BufferPool::acquire(std::size_t size, const std::stop_token& stop) {
  const std::shared_ptr<Buffer> loan = pool_for(size).acquire(stop);
  return {std::shared_ptr<void>(loan, loan->data()), size, loan->memory(), loan->device()};
}

void BufferPool::enlarge(Count count) {
  const std::scoped_lock lock(mutex_);
  if (count.least > count_.least) {
    count_ = {count.least, std::max(count.wanted, count_.wanted)};
    pool_.reset();
  }
}

void BufferPool::add_spares(int count, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  most_spares_ += count;
  spare_bytes_ += bytes;
}

int BufferPool::spares_for(std::size_t size) {
  reserve(size);
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(spares_of(slot_size_));
}

std::size_t BufferPool::spares_of(std::size_t slot_size) const {
  return std::min(most_spares_, spare_bytes_ / slot_size);
}

Pool<Buffer> BufferPool::pool_for(std::size_t size) {
  const std::scoped_lock lock(mutex_);
  if (pool_ && size <= slot_size_) {
    return *pool_;
  }
  // The old block lives on until its loans return. Growing by half at least keeps a folder of
  // ever larger images from doing this often.
  pool_.reset();
  const std::size_t at_least = size > slot_size_ ? slot_size_ * 3 / 2 : slot_size_;
  const std::size_t slot_size = round_up(std::max({size, at_least, kAlignment}), kAlignment);
  const std::size_t affordable =
      std::min<std::size_t>(count_.wanted, byte_budget(device_, purpose_) / slot_size);
  const std::size_t count = std::max<std::size_t>(affordable, count_.least) + spares_of(slot_size);

  const Buffer block = device_.allocate(count * slot_size, purpose_);
  slot_size_ = slot_size;
  std::vector<Buffer> slots;
  slots.reserve(count);
  for (std::size_t slot = 0; slot < count; ++slot) {
    slots.push_back(block.slice(slot * slot_size_, slot_size_));
  }
  return pool_.emplace(std::move(slots));
}

}  // namespace zerohop
