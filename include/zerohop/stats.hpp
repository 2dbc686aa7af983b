#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/device.hpp"
#include "zerohop/error.hpp"
#include "zerohop/regions.hpp"

namespace zerohop {

struct StageStats {
  std::string name;
  std::int64_t batches = 0;
  std::int64_t frames = 0;
  /// Time at work, on the device that did the work. Threads that work side by side count once.
  double seconds = 0;
  /// The node that it belongs to. A node may time several stages.
  std::string node;
};

/// Samples between two nodes. Always, offered = delivered + dropped + queued.
struct EdgeStats {
  /// Empty for frames that are pushed, or pulled.
  std::string from;
  std::string to;
  std::int64_t offered = 0;
  std::int64_t delivered = 0;
  std::int64_t dropped = 0;
  std::int64_t queued = 0;
  /// How long the first node has waited for room on it.
  double blocked_seconds = 0;
};

/// Where frames have stopped.
struct Stall {
  std::string from;
  std::string to;
  std::string reason;
};

/// Something that the run settled, such as a stream's decoder.
struct Choice {
  std::string subject;
  std::string choice;
  std::string detail;
};

/// Seconds from the source to the end of the last node, to within 2%.
struct Latency {
  double p50 = 0;
  double p90 = 0;
  double p99 = 0;
  double max = 0;
};

/// Buffers allocated while no stream was starting or changing. A healthy run has none.
struct HotAllocations {
  std::uint64_t device = 0;
  std::uint64_t pinned = 0;
  std::uint64_t host = 0;
};

enum class StreamState { Connecting, AwaitingKeyframe, Running, Retrying, Ended, Failed };

/// Such as "awaiting_keyframe".
std::string_view to_string(StreamState state);

/// One of a VideoInput node's streams.
struct StreamStats {
  /// As Stream::id. It is -1 for a moment after Run::add_stream.
  int id = -1;
  std::string name;
  std::string source;
  /// It is a camera, and comes back by itself.
  bool is_camera = false;
  StreamState state = StreamState::Connecting;
  /// Why it is not running, if it was tried; or what was lost of a file.
  std::string problem;
  /// Empty until known, and for a run that has only files and does not pace or repeat them.
  std::string codec;
  Size size;
  /// Those that the source has passed on.
  std::int64_t frames = 0;
  /// Those that gave way to newer ones, and those that came with holes.
  std::int64_t dropped_frames = 0;
  std::int64_t damaged_frames = 0;
  std::int64_t connections = 0;
  /// The one that it stays on.
  Device device;
};

/// What goes to one place on the network: a stream's frames, or messages.
struct DeliveryStats {
  std::string target;
  bool is_connected = false;
  /// Why it is not, if that was tried.
  std::string problem;
  std::int64_t sent = 0;
  std::int64_t waiting = 0;
  std::int64_t lost = 0;
  /// The events among those that were lost.
  std::int64_t lost_events = 0;
};

/// What a run has done so far.
struct Stats {
  /// Never `auto` or `cuda:all`.
  Devices device;
  std::vector<Choice> choices;

  /// Frames that have left the node that was added last.
  std::int64_t frames = 0;
  /// Frames that a camera's stream, an overflow policy, a Join or a VideoRate node left out.
  std::int64_t dropped_frames = 0;
  /// 0 when any stream's length is unknown.
  std::int64_t expected_frames = 0;
  /// The time that Graph::build took, and the time since.
  double startup_seconds = 0;
  double run_seconds = 0;
  Latency latency;
  std::vector<StageStats> stages;
  std::vector<EdgeStats> edges;
  /// Streams that were removed are in none of these three.
  std::vector<StreamStats> streams;
  std::vector<RegionCount> counts;
  std::vector<DeliveryStats> deliveries;
  /// Set while frames wait and none has moved for RunOptions::stall_timeout. If nothing could ever
  /// move them, the run fails with runtime.stalled.
  std::optional<Stall> stall;

  std::uint64_t bytes_to_device = 0;
  std::uint64_t bytes_to_host = 0;
  HotAllocations hot_allocations;
  /// How often a stream started or changed its size.
  std::int64_t warm_ups = 0;

  /// The files and folders that the built-in writers have opened.
  std::vector<std::string> outputs;
  /// Each is there once. The first 10,000 are kept, and as many errors.
  std::vector<std::string> warnings;
  /// What stopped the run, if anything did, and then the errors that it went on after.
  std::vector<Error> errors;
};

}  // namespace zerohop
