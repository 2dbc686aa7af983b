#pragma once

#include <algorithm>
#include <atomic>

#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Memory for a node that cannot tell how many frames one call will give. None of them is passed on
/// until the call returns, so waiting for more than the pool has would never end.
class FrameMemory {
 public:
  explicit FrameMemory(StageContext& stage)
      : device_(stage.queue().device()),
        share_(usual_frames(stage)),
        pool_(stage.add_pool(Purpose::Device, {share_, share_ + 3 * stage.batch_size()})) {}

  /// Renews the share of the pool that may be taken.
  void begin_batch() { left_ = share_; }

  /// Any thread may call it. Beyond the batch's share, each buffer is allocated.
  Buffer acquire(std::size_t size) {
    return left_-- > 0 ? pool_.acquire(size) : device_.allocate(size, Purpose::Device);
  }

 private:
  static int usual_frames(const StageContext& stage) {
    // At a keyframe an HEVC decoder lets go of all that it held back, which is seldom more.
    constexpr int kHeldBack = 3;
    const int batch = stage.batch_size();
    return batch + kHeldBack * std::clamp(static_cast<int>(stage.streams().size()), 1, batch);
  }

  DeviceContext& device_;
  int share_;
  BufferPool& pool_;
  std::atomic<int> left_ = 0;
};

}  // namespace zerohop::nodes
