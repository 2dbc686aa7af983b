#pragma once

#include <memory>

#include "core/queue.hpp"
#include "core/sample_internals.hpp"

namespace zerohop {

/// What passes between stages.
struct Message {
  enum class Kind {
    Sample,
    /// Word that a frame is not coming, so that a join need not wait for it.
    Skip,
    StreamEnd,
  };

  Kind kind = Kind::Sample;
  /// Of the other kinds, only the envelope.
  Sample sample;
  /// The sample's data may be used once this has passed. Null means now.
  std::shared_ptr<const Fence> fence;
  /// More of the same frame follows. It is set only on the way to a join.
  bool continues = false;

  bool is_sample() const { return kind == Kind::Sample; }
  /// Which of a stage's lanes it belongs to. A stage has one, or one for each device.
  std::size_t lane_among(std::size_t lanes) const {
    return lanes == 1 ? 0 : sample.stream_info().lane % lanes;
  }

  static Message skip(const Sample& frame, bool continues = false) {
    return {Kind::Skip, SampleInternals::envelope(frame), nullptr, continues};
  }
};

inline bool is_same_frame(const Sample& one, const Sample& other) {
  return one.stream() == other.stream() && one.frame() == other.frame();
}

}  // namespace zerohop
