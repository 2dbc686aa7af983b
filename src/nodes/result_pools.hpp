#pragma once

#include "core/result_lists.hpp"
#include "core/sample_internals.hpp"
#include "kernels/heads/reader.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Where a node gets the lists that it gives its samples.
class ResultPools {
 public:
  explicit ResultPools(StageContext& stage)
      : objects_(&stage.add_result_pool(Purpose::Boundary)),
        details_(&stage.add_result_pool(Purpose::Boundary)) {}

  /// Replaces the sample's lists with new ones, which are not initialised.
  ResultLists give(Sample& sample, const HeadReader::Room& room) const {
    Buffer& objects = SampleInternals::objects(sample);
    Buffer& details = SampleInternals::details(sample);
    objects = objects_->acquire(ObjectList::bytes_for(room.objects));
    details = room.detail_bytes > 0 ? details_->acquire(room.detail_bytes) : Buffer();
    return {ObjectList::in(objects), DetailList::in(details)};
  }

 private:
  BufferPool* objects_;
  BufferPool* details_;
};

}  // namespace zerohop::nodes
