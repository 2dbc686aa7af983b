#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "core/buffer_pool.hpp"

namespace zerohop {

/// One node's pools. Each holds enough that samples kept further on never leave it empty.
class StagePools {
 public:
  /// The node's buffers that later nodes and the user may keep, beyond those on their way.
  struct Kept {
    int for_each_stream = 0;
    int in_all = 0;
  };

  struct Config {
    int batch_size = 1;
    Kept kept_later;
    /// As Contract::keeps.
    int kept_by_node = 0;
  };

  StagePools(DeviceContext& device, const Config& config) : device_(device), config_(config) {}

  /// Grows the pools for streams that are new.
  void set_streams(int streams);
  /// Sleeps until each result pool can serve that many samples.
  void begin_call(std::size_t samples);

  /// As StageContext's and NodeContext's.
  BufferPool& add(Purpose purpose, BufferPool::Count count);
  BufferPool& add_for_results(Purpose purpose);
  Buffer acquire(std::size_t size, int number);

  /// Some thread sleeps until a buffer comes back. Any thread may ask.
  bool is_starved() const;

 private:
  struct Entry {
    Entry(DeviceContext& device, Purpose purpose) : pool(device, purpose, {0, 0}) {}

    BufferPool pool;
    /// Before what is kept.
    BufferPool::Count count;
    /// It gives each sample a buffer.
    bool is_for_results = false;
    int taken_in_call = 0;
  };

  Entry& add_entry(Purpose purpose, BufferPool::Count count, bool is_for_results);
  Entry& add_result_entry(Purpose purpose);
  void resize(Entry& entry) const;

  DeviceContext& device_;
  Config config_;
  int streams_ = 0;
  /// Guards the list against `is_starved`.
  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::vector<Entry*> numbered_;
};

}  // namespace zerohop
