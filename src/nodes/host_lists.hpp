#pragma once

#include <span>

#include "core/box_math.hpp"
#include "core/result_lists.hpp"
#include "nodes/required.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// A sliver has no pixel to show.
inline bool shows_a_pixel(const Sample& sample, const Box& box) {
  const Box shown = intersection(box, sample.region());
  return shown.width() >= 1 && shown.height() >= 1;
}

/// Copies on the host of a batch's objects, for a node that works on the device.
class HostLists {
 public:
  /// Each sample's slot also gets `detail_bytes`, of which `fetch` fills the header.
  explicit HostLists(StageContext& stage, std::size_t detail_bytes = 0)
      : queue_(stage.queue()),
        slots_{nullptr, stage.batch_size(), stage.facts().max_objects, detail_bytes} {
    memory_ = queue_.device().allocate(slots_.slots * slots_.slot_bytes(), Purpose::Staging);
    slots_.data = memory_.data();
  }

  /// Waits for the queue, once.
  void fetch(std::span<const Sample> batch) {
    for (int index = 0; index < std::ssize(batch); ++index) {
      required_objects(batch[index]);
      queue_.copy(SampleInternals::objects(batch[index]), objects_of(index));
      const Buffer& details = SampleInternals::details(batch[index]);
      if (details && slots_.detail_bytes > 0) {
        queue_.copy(details.slice(0, sizeof(DetailListHeader)), details_of(index));
      }
    }
    queue_.synchronize();
  }

  ResultLists operator[](int index) const { return slots_[index]; }

  /// The same as buffers, for copies.
  Buffer objects_of(int index) const {
    return memory_.slice(index * slots_.slot_bytes(), slots_.list_bytes());
  }

  Buffer details_of(int index) const {
    return memory_.slice(index * slots_.slot_bytes() + slots_.list_bytes(), slots_.detail_bytes);
  }

 private:
  Queue& queue_;
  ResultSlots slots_;
  Buffer memory_;
};

}  // namespace zerohop::nodes
