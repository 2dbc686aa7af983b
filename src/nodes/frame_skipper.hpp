#pragma once

#include <map>
#include <utility>

#include "core/device_context.hpp"
#include "core/object_list.hpp"
#include "core/sample_internals.hpp"

namespace zerohop::nodes {

/// Leaves all but one in so many of each stream's frames without results, from its second on.
class FrameSkipper {
 public:
  FrameSkipper(Queue& queue, int every)
      : every_(every),
        no_objects_(queue.device().allocate(sizeof(ObjectListHeader), Purpose::Boundary)) {
    const ObjectListHeader header{.is_skipped = true};
    queue.copy(borrowed(&header, sizeof(header)), no_objects_);
    queue.synchronize();
  }

  /// Call it with each frame in turn. It gives one that it skips an empty list which says so.
  bool skips(Sample& sample) {
    int& place = places_[sample.stream()];
    if (std::exchange(place, (place + 1) % every_) == 0) {
      return false;
    }
    SampleInternals::objects(sample) = no_objects_;
    SampleInternals::details(sample) = {};
    return true;
  }

  void end_stream(int stream) { places_.erase(stream); }

 private:
  int every_;
  Buffer no_objects_;
  std::map<int, int> places_;
};

}  // namespace zerohop::nodes
