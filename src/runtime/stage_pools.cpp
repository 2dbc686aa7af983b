#include "runtime/stage_pools.hpp"

#include <algorithm>
#include <optional>

#include "core/options.hpp"

namespace zerohop {
namespace {

constexpr int kMostNumbered = 64;

}  // namespace

void StagePools::set_streams(int streams) {
  if (std::max(streams, 1) <= streams_) {
    return;
  }
  // Doubling keeps streams that come one by one from allocating each time.
  streams_ = std::max({streams, 2 * streams_, 1});
  for (Entry& entry : entries_) {
    resize(entry);
  }
}

void StagePools::begin_call(std::size_t samples) {
  for (Entry& entry : entries_) {
    entry.taken_in_call = 0;
    if (entry.is_for_results) {
      entry.pool.await(samples);
    }
  }
}

BufferPool& StagePools::add(Purpose purpose, BufferPool::Count count) {
  return add_entry(purpose, count, /*is_for_results=*/false).pool;
}

BufferPool& StagePools::add_for_results(Purpose purpose) {
  return add_result_entry(purpose).pool;
}

Buffer StagePools::acquire(std::size_t size, int number) {
  require_within("a pool's number", number, 0, kMostNumbered - 1);
  numbered_.resize(std::max<std::size_t>(numbered_.size(), number + 1));
  std::optional<WarmUp> warm_up;
  if (numbered_[number] == nullptr) {
    warm_up.emplace();
    numbered_[number] = &add_result_entry(Purpose::Device);
  }
  // Nothing that a call takes can come back before it returns.
  Entry& entry = *numbered_[number];
  if (++entry.taken_in_call > entry.count.least) {
    warm_up.emplace();
    entry.count = {2 * entry.count.least, 2 * entry.count.wanted};
    resize(entry);
  }
  return entry.pool.acquire(size);
}

bool StagePools::is_starved() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.pool.is_awaited(); });
}

StagePools::Entry& StagePools::add_entry(Purpose purpose, BufferPool::Count count,
                                         bool is_for_results) {
  const std::scoped_lock lock(mutex_);
  Entry& entry = entries_.emplace_back(device_, purpose);
  entry.count = count;
  entry.is_for_results = is_for_results;
  resize(entry);
  return entry;
}

StagePools::Entry& StagePools::add_result_entry(Purpose purpose) {
  // A batch must be filled before any buffer returns; the rest let later stages work meanwhile.
  return add_entry(purpose, {.least = config_.batch_size, .wanted = 4 * config_.batch_size},
                   /*is_for_results=*/true);
}

void StagePools::resize(Entry& entry) const {
  // A node with a rhythm of its own, such as a decoder, keeps samples before they have buffers.
  const int own = entry.is_for_results ? config_.kept_by_node : 0;
  const int kept =
      (config_.kept_later.for_each_stream + own) * streams_ + config_.kept_later.in_all;
  entry.pool.enlarge({entry.count.least + kept, entry.count.wanted + kept});
}

}  // namespace zerohop
