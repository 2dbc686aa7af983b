#pragma once

#include <chrono>

#include "zerohop/sample.hpp"

namespace zerohop {

/// The parts of a Sample that the library's own nodes and runtime use.
struct SampleInternals {
  /// Laid out as an ObjectList, or empty.
  static Buffer& objects(Sample& sample) { return sample.objects_; }
  static const Buffer& objects(const Sample& sample) { return sample.objects_; }

  static std::chrono::steady_clock::time_point& entered_at(Sample& sample) {
    return sample.entered_at_;
  }
};

}  // namespace zerohop
