#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/decode_mode.hpp"
#include "zerohop/live.hpp"
#include "zerohop/node.hpp"
#include "zerohop/track_options.hpp"

// The built-in nodes. Each is a struct of options that Graph::add takes. Its `kType`
// names it in pipeline files, and is the name that it gets in a graph unless you give another.

namespace zerohop::nodes {

/// Reads videos, images and folders of images, each as one stream, in (frame, stream) order.
/// `-` is standard input. A source that fails costs only its own stream, unless all do.
///
/// A source may be a camera too: an rtsp, rtsps, http or https address, a V4L2 device, or `gst:`
/// and the start of a GStreamer pipeline. With one of those, or with `realtime`, `loop` or
/// `stays_open`, frames go on in the order in which they come.
struct VideoInput {
  static constexpr std::string_view kType = "video_input";

  VideoInput() = default;
  explicit VideoInput(std::filesystem::path source);
  explicit VideoInput(std::vector<std::filesystem::path> paths);

  std::vector<std::filesystem::path> sources;
  DecodeMode decode = DecodeMode::Auto;
  /// The most frames to read of each stream.
  std::optional<std::int64_t> max_frames;
  /// The most decoders that share one video file. Empty shares out the idle ones; 1 cuts no file.
  std::optional<int> decoders;
  /// For the sources in turn. One that is empty or missing is made from its source.
  std::vector<std::string> names;
  LiveOptions live;

  std::unique_ptr<Node> make() const;
};

/// Takes what is given to Run::push: images, unless it declares tensors or packets.
struct Input {
  static constexpr std::string_view kType = "input";

  int streams = 1;
  /// Spaces frames that are pushed without a time.
  double fps = 25;
  /// Images may change their size up to this.
  Size max_size{16384, 16384};
  /// Each push holds exactly these. A dynamic extent may change from push to push.
  std::vector<TensorSpec> tensors;
  /// Each push is a Packet, in the order of decoding.
  bool packets = false;
  /// Images and tensors are pushed in the memory of their stream's device, with all work on them
  /// done. Else they are pushed in the host's.
  bool on_device = false;

  std::unique_ptr<Node> make() const;
};

/// Reads detections from MOTChallenge text, as one stream with objects and no images.
struct DetectionInput {
  static constexpr std::string_view kType = "detection_input";

  std::filesystem::path path;
  Size size;
  double fps = 0;
  /// Detections that score less reach only a tracker, and start no track.
  float confidence = 0.25F;

  std::unique_ptr<Node> make() const;
};

/// Drops frames, by their times, to bring each stream down to a rate. It never repeats one.
struct VideoRate {
  static constexpr std::string_view kType = "video_rate";

  double max_fps = 0;

  std::unique_ptr<Node> make() const;
};

/// Replaces each frame's objects with tracked ones. It follows a CameraMotion node before it.
struct Track {
  static constexpr std::string_view kType = "track";

  TrackOptions options;

  std::unique_ptr<Node> make() const;
};

/// Replaces each frame's image with a copy that shows its objects, lines and zones.
struct Draw {
  static constexpr std::string_view kType = "draw";

  std::unique_ptr<Node> make() const;
};

enum class ResultFormat {
  /// A line for each frame.
  JsonLines,
  /// A row for each object.
  Csv,
  /// A row for each object. With several streams, `out.txt` becomes `out-NAME.txt` for each.
  MotChallenge,
  /// A COCO data set. It is whole only once the run has ended.
  Coco,
  /// JSON Lines, with a line for each event and for each description.
  Events,
  /// A Transcribe node's phrases: as JSON Lines, and as subtitles. With several streams each gets
  /// subtitles of its own, as for MotChallenge.
  Transcript,
  Srt,
  WebVtt,
};

/// Writes each frame's results as text.
struct WriteResults {
  static constexpr std::string_view kType = "write_results";

  /// "-" is standard output.
  std::filesystem::path path;
  ResultFormat format = ResultFormat::JsonLines;
  /// Keeps what the file holds. Not for COCO or subtitles.
  bool append = false;

  std::unique_ptr<Node> make() const;
};

/// Writes a YOLO label file for each frame. With several streams, each gets a subfolder.
struct WriteLabels {
  static constexpr std::string_view kType = "write_labels";

  std::filesystem::path folder;
  /// Ends each row with the object's score, which training does not accept.
  bool scores = false;

  std::unique_ptr<Node> make() const;
};

/// Writes each detected object's part of the image as a JPEG, in a subfolder for its class. With
/// several streams, each gets a subfolder that holds those.
struct WriteCrops {
  static constexpr std::string_view kType = "write_crops";

  std::filesystem::path folder;
  int quality = 90;

  std::unique_ptr<Node> make() const;
};

/// Writes each frame's image as a JPEG. With several streams, each gets a subfolder.
struct WriteImages {
  static constexpr std::string_view kType = "write_images";

  std::filesystem::path folder;
  int quality = 90;

  std::unique_ptr<Node> make() const;
};

/// Writes H.264 in MP4, with the sound of what VideoInput read. With several streams, `out.mp4`
/// becomes `out-NAME.mp4` for each.
struct WriteVideo {
  static constexpr std::string_view kType = "write_video";

  std::filesystem::path path;

  std::unique_ptr<Node> make() const;
};

/// Feeds each stream's images, with their times, into a GStreamer pipeline of its own.
struct WriteGstreamer {
  static constexpr std::string_view kType = "write_gstreamer";

  /// As gst-launch-1.0 takes it, without a source. `{name}` stands for the stream's name, and is
  /// needed where there are several.
  std::string launch;

  std::unique_ptr<Node> make() const;
};

enum class JoinBy {
  /// Merges the samples that have the same frame number. A frame that an input lacks is dropped.
  Frame,
  /// Merges each sample of the first input with each other input's newest that is not later.
  Time,
  /// Passes on a sample from each input in turn.
  RoundRobin,
  /// Passes on samples as they come. A node after it that is busy gets only each stream's newest.
  /// Of a frame that several inputs bring, the first to arrive goes on.
  Latest,
};

/// The one node that takes several inputs. Frame and Time pair the first stream of each input's
/// source with the first of the others, and so on; the result belongs to the first input's stream.
struct Join {
  static constexpr std::string_view kType = "join";

  JoinBy by = JoinBy::Frame;
  /// For Time: how many seconds older a partner may be. A sample without one is dropped.
  double max_age = 0;

  std::unique_ptr<Node> make() const;
};

enum class Delivery {
  None,
  /// A copy in host memory that is yours to keep.
  Copy,
  /// The run's own buffer, in host memory. It stays valid after the run has gone.
  Loan,
  /// The same, left where it lies, perhaps on the GPU, with all work on it done.
  LoanInPlace,
};

/// Hands each sample to Run::pull. Its objects, packet and attributes are yours to keep.
struct Output {
  static constexpr std::string_view kType = "output";

  Delivery images = Delivery::None;
  Delivery tensors = Delivery::Copy;
  /// While you hold the loans of this many results, Run::pull throws resource.loans.
  int max_loans = 8;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
