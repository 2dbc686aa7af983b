#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "zerohop/sample.hpp"

namespace zerohop {

struct NamedTensor {
  std::pmr::string name;
  Tensor tensor;
};

/// The parts of a Sample that the library's own nodes and runtime use.
struct SampleInternals {
  /// Laid out as an ObjectList, or empty.
  static Buffer& objects(Sample& sample) { return sample.objects_; }
  static const Buffer& objects(const Sample& sample) { return sample.objects_; }

  /// Laid out as a DetailList, or empty. It goes wherever the objects do.
  static Buffer& details(Sample& sample) { return sample.details_; }
  static const Buffer& details(const Sample& sample) { return sample.details_; }

  /// The labels of each classifier that the details speak of, or null.
  static auto& class_names(Sample& sample) { return sample.class_names_; }
  static const auto& class_names(const Sample& sample) { return sample.class_names_; }

  /// Valid until the sample's tensors change. Unlike Sample::tensors, it uses no heap.
  static std::span<const NamedTensor> tensors(const Sample& sample);
  static void clear_tensors(Sample& sample) { sample.tensors_ = nullptr; }

  static std::shared_ptr<const Attributes>& attributes(Sample& sample) {
    return sample.attributes_;
  }

  static std::chrono::steady_clock::time_point& entered_at(Sample& sample) {
    return sample.entered_at_;
  }

  static auto& capture_time(Sample& sample) { return sample.capture_time_; }

  static auto& events(Sample& sample) { return sample.events_; }
  static const auto& counts(const Sample& sample) { return sample.counts_; }
  /// It shares the list, unless the sample has counts already.
  static void add_counts(Sample& sample,
                         const std::shared_ptr<const std::vector<RegionCount>>& counts);

  /// The second is by track.
  static auto& descriptions(Sample& sample) { return sample.descriptions_; }
  static auto& track_texts(Sample& sample) { return sample.track_texts_; }
  /// For a join: takes those of `part` where the sample has none.
  static void adopt_descriptions(Sample& sample, const Sample& part) {
    sample.descriptions_ = sample.descriptions_ ? sample.descriptions_ : part.descriptions_;
    sample.track_texts_ = sample.track_texts_ ? sample.track_texts_ : part.track_texts_;
  }

  static void set_stream(Sample& sample, std::shared_ptr<const Stream> stream) {
    sample.stream_ = std::move(stream);
  }

  static void stamp(Sample& sample, std::int64_t frame, double time) {
    sample.frame_ = frame;
    sample.time_ = time;
  }

  /// For a frame that began without an image.
  static void set_size(Sample& sample, Size size) {
    sample.size_ = size;
    sample.region_ = {0, 0, static_cast<float>(size.width), static_cast<float>(size.height)};
  }

  /// The same frame, with none of its data.
  static Sample envelope(const Sample& sample) {
    return {sample.stream_, sample.frame_, sample.time_, sample.size_};
  }
};

}  // namespace zerohop
