#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "zerohop/decode_mode.hpp"
#include "zerohop/node.hpp"
#include "zerohop/track_options.hpp"

// The built-in nodes. Each is a struct of options that Graph::add takes.

namespace zerohop::nodes {

/// Reads videos, images and folders of images, each as one stream, in (frame, stream) order.
class VideoInput {
 public:
  explicit VideoInput(std::filesystem::path source);
  explicit VideoInput(std::vector<std::filesystem::path> sources);

  DecodeMode decode = DecodeMode::Auto;
  /// The most frames to read of each stream.
  std::optional<std::int64_t> max_frames;

  std::unique_ptr<Node> make() const;

 private:
  std::vector<std::filesystem::path> sources_;
};

/// Takes the images that are given to Run::push.
struct Input {
  int streams = 1;
  /// Spaces frames that are pushed without a time.
  double fps = 25;
  /// Frames may change their size up to this.
  Size max_size{16384, 16384};

  std::unique_ptr<Node> make() const;
};

/// Reads detections from MOTChallenge text, as one stream with objects and no images.
struct DetectionInput {
  std::filesystem::path path;
  Size size;
  double fps = 0;
  /// Detections that score less reach only a tracker, and start no track.
  float confidence = 0.25F;

  std::unique_ptr<Node> make() const;
};

/// Drops frames, by their times, to bring each stream down to a rate. It never repeats one.
struct VideoRate {
  double max_fps = 0;

  std::unique_ptr<Node> make() const;
};

/// Replaces each frame's objects with tracked ones.
struct Track {
  TrackOptions options;

  std::unique_ptr<Node> make() const;
};

/// Replaces each frame's image with a copy that shows its objects.
struct Draw {
  std::unique_ptr<Node> make() const;
};

enum class ResultFormat {
  /// A line for each frame.
  JsonLines,
  /// A row for each object.
  Csv,
  /// A row for each object, for one stream.
  MotChallenge,
};

/// Writes each frame's objects as text.
struct WriteResults {
  /// "-" is standard output.
  std::filesystem::path path;
  ResultFormat format = ResultFormat::JsonLines;

  std::unique_ptr<Node> make() const;
};

/// Writes each frame's image as a JPEG. With several streams, each gets a subfolder.
struct WriteImages {
  std::filesystem::path folder;
  int quality = 90;

  std::unique_ptr<Node> make() const;
};

/// Writes H.264 in MP4. With several streams, `out.mp4` becomes `out-NAME.mp4` for each.
struct WriteVideo {
  std::filesystem::path path;

  std::unique_ptr<Node> make() const;
};

enum class OutputImages {
  None,
  /// A copy in host memory that is yours to keep.
  Copy,
};

/// Hands each sample to Run::pull. Its objects are yours to keep.
struct Output {
  OutputImages images = OutputImages::None;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
