#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

namespace zerohop {

/// Keeps things between their uses. Each has one user at a time, and comes back when the last copy
/// of its pointer goes, which must be before the shelf does. Any thread may use it.
template <class Key, class Thing>
class Shelf {
 public:
  /// With more than `room` idle, the one that has been so the longest is destroyed.
  explicit Shelf(std::size_t room) : room_(room) {}

  /// Null if none with that key is idle.
  std::shared_ptr<Thing> take(const Key& key) {
    Entries taken;
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find(idle_, key, &Entry::key);
      if (found == idle_.end()) {
        return nullptr;
      }
      taken.splice(taken.end(), idle_, found);
    }
    return lend(std::move(taken));
  }

  /// A new one, which starts in use.
  std::shared_ptr<Thing> adopt(Key key, Thing thing) {
    Entries made;
    made.push_back({std::move(key), std::move(thing)});
    return lend(std::move(made));
  }

 private:
  struct Entry {
    Key key;
    Thing thing;
  };

  /// Splicing needs no memory, so a return cannot fail.
  using Entries = std::list<Entry>;

  std::shared_ptr<Thing> lend(Entries one) {
    Thing* const thing = &one.front().thing;
    const auto lent = std::make_shared<Entries>(std::move(one));
    return {thing, [this, lent](Thing* /*returned*/) { put_back(*lent); }};
  }

  void put_back(Entries& one) {
    // It goes after the lock.
    Entries surplus;
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), one);
    if (idle_.size() > room_) {
      surplus.splice(surplus.end(), idle_, std::prev(idle_.end()));
    }
  }

  std::size_t room_;
  std::mutex mutex_;
  /// The latest first.
  Entries idle_;
};

}  // namespace zerohop
