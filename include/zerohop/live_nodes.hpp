#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/node.hpp"
#include "zerohop/regions.hpp"

// The built-in nodes for watching a place: they count, hide, publish and report. They work on files
// as on cameras.

namespace zerohop::nodes {

/// Counts tracked objects at lines and in zones. It gives samples their events and counts, which
/// Draw shows. Run::set_regions changes the regions.
struct Count {
  static constexpr std::string_view kType = "count_regions";

  Regions regions;
  /// How long an object must stay on the other side of a line, or of a zone's edge.
  double debounce_seconds = 0.2;
  /// An object that goes unseen for so long has left.
  double lost_seconds = 2;

  std::unique_ptr<Node> make() const;
};

/// Replaces each frame's image with a copy in which some objects are coarse squares.
struct Blur {
  static constexpr std::string_view kType = "blur";

  /// By name or number. Empty hides all.
  std::vector<std::string> classes;

  std::unique_ptr<Node> make() const;
};

/// Tiles the images of all its streams into one stream of its own, named "mosaic".
struct Mosaic {
  static constexpr std::string_view kType = "mosaic";

  Size size{1920, 1080};
  /// The most frames a second, for cameras. Files give a frame for each round of their frames.
  double max_fps = 25;

  std::unique_ptr<Node> make() const;
};

/// Sends each stream's packets, from an Encode node, over the network. It never holds the run up,
/// and connects again by itself.
struct PublishVideo {
  static constexpr std::string_view kType = "publish_video";

  /// `rtsp://host/path` or `rtp://host:port`. Of several streams each gets `path/NAME`, or the next
  /// even port. So does a single one when the path ends in a slash.
  std::string address;
  /// Sends the packets that VideoInput read instead, as they came.
  bool passthrough = false;
  /// For RTP: the file that tells a player what to expect. Of several streams each gets
  /// `stream-NAME.sdp`.
  std::filesystem::path sdp = "stream.sdp";

  std::unique_ptr<Node> make() const;
};

/// Saves what VideoInput read around each event as MP4, without encoding it again, in a subfolder
/// for each stream. Events that are close together share a clip.
struct WriteClips {
  static constexpr std::string_view kType = "write_clips";

  std::filesystem::path folder;
  /// A clip starts at the last keyframe that is at least this early.
  double seconds_before = 5;
  double seconds_after = 5;

  std::unique_ptr<Node> make() const;
};

/// Sends each frame's results and each event as a JSON message. It never holds the run up: while
/// the receiver is away, messages wait, and beyond the limit the oldest are lost and counted.
struct SendMessages {
  static constexpr std::string_view kType = "send_messages";

  /// `udp://host:port`, `mqtt://host/topic`, `mqtts://host/topic` or `kafka://host/topic`.
  std::string address;
  bool results = true;
  bool events = true;
  /// What may wait of events, and as much again of results.
  std::int64_t buffer_bytes = 16 << 20;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
