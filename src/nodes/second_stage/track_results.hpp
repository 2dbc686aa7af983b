#pragma once

#include <cmath>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "core/detail_list.hpp"
#include "core/recycled_memory.hpp"

namespace zerohop::nodes {

/// What the second stage made of one crop: a detail and its values, once the network has run.
struct CropResult {
  struct alignas(Detail) Unit {
    std::byte bytes[alignof(Detail)];
  };

  std::pmr::vector<Unit> memory{&recycled_memory()};

  void assign(const Detail& detail) {
    const auto* const first = reinterpret_cast<const Unit*>(&detail);
    const std::span units(first, detail.bytes / sizeof(Unit));
    memory.assign(units.begin(), units.end());
  }

  const Detail& detail() const { return *reinterpret_cast<const Detail*>(memory.data()); }
};

/// Keeps each track's latest result, and says when it needs another. What it answers depends on a
/// stream's frames alone, and not on how they were batched.
class TrackResults {
 public:
  struct Answer {
    /// Null if the object has none.
    std::shared_ptr<CropResult> result;
    /// It is still to be made, from this frame.
    bool is_new = false;
  };

  explicit TrackResults(double refresh_seconds) : refresh_seconds_(refresh_seconds) {}

  /// `can_look` says that the frame shows the object. A track of 0 is no track.
  Answer ask(int stream, int track, double time, bool can_look) {
    if (track == 0) {
      return can_look ? Answer{make_result(), true} : Answer();
    }
    Entry& entry = entries_[{stream, track}];
    entry.listed_at = time;
    // The clock of a stream may jump back.
    const bool is_fresh = time >= entry.made_at && time - entry.made_at < refresh_seconds_;
    if (!can_look || (entry.result && is_fresh)) {
      return {entry.result};
    }
    entry.made_at = time;
    entry.result = make_result();
    return {entry.result, true};
  }

  /// Forgets the stream's tracks that have gone for longer than a result lasts.
  void forget_gone(int stream, double time) {
    const auto end = entries_.lower_bound({stream + 1, 0});
    for (auto entry = entries_.lower_bound({stream, 0}); entry != end;) {
      const bool is_gone = std::abs(time - entry->second.listed_at) > refresh_seconds_;
      entry = is_gone ? entries_.erase(entry) : std::next(entry);
    }
  }

  void end_stream(int stream) {
    entries_.erase(entries_.lower_bound({stream, 0}), entries_.lower_bound({stream + 1, 0}));
  }

 private:
  struct Entry {
    std::shared_ptr<CropResult> result;
    double made_at = 0;
    double listed_at = 0;
  };

  static std::shared_ptr<CropResult> make_result() {
    return std::allocate_shared<CropResult>(std::pmr::polymorphic_allocator<>(&recycled_memory()));
  }

  double refresh_seconds_;
  /// By stream and track.
  std::pmr::map<std::pair<int, int>, Entry> entries_{&recycled_memory()};
};

}  // namespace zerohop::nodes
