#pragma once

#include <vector>

#include "nodes/model_workspace.hpp"

namespace zerohop::nodes {

/// Parts of frames that wait to go through a model together. No pixel is copied for them.
class CropBatch {
 public:
  explicit CropBatch(ModelWorkspace& workspace) : workspace_(workspace) {
    crops_.reserve(workspace.batch());
    places_.reserve(workspace.batch());
  }

  bool is_full() const { return std::ssize(crops_) == workspace_.batch(); }

  /// The region must show a pixel.
  void add(const Sample& frame, const Box& region) {
    Sample& crop = crops_.emplace_back(frame);
    if (region != frame.region()) {
      crop.crop(region);
    }
    places_.push_back(&crop);
  }

  /// Enqueues those that wait, with their results in the slots from `first` on. Gives how many.
  int run(const ResultSlots& slots, int first) {
    const int count = static_cast<int>(crops_.size());
    if (count > 0) {
      workspace_.preprocess(places_);
      workspace_.infer(count);
      workspace_.read(places_, [&](int item) { return slots[first + item]; });
    }
    crops_.clear();
    places_.clear();
    return count;
  }

 private:
  ModelWorkspace& workspace_;
  std::vector<Sample> crops_;
  std::vector<Sample*> places_;
};

}  // namespace zerohop::nodes
