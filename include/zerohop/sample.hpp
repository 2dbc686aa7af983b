#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/image.hpp"
#include "zerohop/object.hpp"

namespace zerohop {

/// One video, image or folder of images within a run.
struct Stream {
  /// The path that it is read from.
  std::string source;
  /// The nominal rate. Each sample carries its true time.
  double fps = 25;
  /// Every time in the stream is a whole number of these ticks.
  std::int64_t ticks_per_second = 90000;
  /// 0 when unknown.
  std::int64_t expected_frames = 0;
  /// Each frame comes from an image file of its own.
  bool is_stills = false;
  /// Counted from 0. The run assigns it.
  int id = 0;
};

/// Class names, by class ID.
using Labels = std::vector<std::string>;

/// One frame, and what the nodes so far have added to it. Copying it copies no pixels or objects.
class Sample {
 public:
  Sample() = default;
  /// `stream` comes from NodeContext::add_stream.
  Sample(std::shared_ptr<const Stream> stream, std::int64_t frame, double time, Size size);

  int stream() const { return stream_info().id; }
  const Stream& stream_info() const;
  /// Counted from 0 within the stream.
  std::int64_t frame() const { return frame_; }
  /// Seconds from the stream's first frame.
  double time() const { return time_; }
  /// Of the upright source image. It stays when the image is released.
  Size size() const { return size_; }

  /// The file that this frame came from: the stream's source, unless it was set.
  const std::string& source() const { return source_ ? *source_ : stream_info().source; }
  void set_source(std::shared_ptr<const std::string> source);

  /// Empty once the last node that needs it is done. Its pixels may be shared: only read them.
  const Image& image() const { return image_; }
  void set_image(Image image);

  /// Empty before a detector. A node that reads them says so in its Contract.
  std::span<const Object> objects() const;
  /// Stores a copy.
  void set_objects(std::span<const Object> objects);

  /// Empty when the object's class has no name.
  std::string_view label(const Object& object) const;
  const std::shared_ptr<const Labels>& labels() const { return labels_; }
  void set_labels(std::shared_ptr<const Labels> labels);

 private:
  friend struct SampleInternals;

  std::shared_ptr<const Stream> stream_;
  std::shared_ptr<const std::string> source_;
  std::int64_t frame_ = 0;
  double time_ = 0;
  Size size_;
  Image image_;
  Buffer objects_;
  std::shared_ptr<const Labels> labels_;
  std::chrono::steady_clock::time_point entered_at_;
};

}  // namespace zerohop
