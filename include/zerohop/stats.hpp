#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "zerohop/device.hpp"
#include "zerohop/error.hpp"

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

/// What a run has done so far.
struct Stats {
  Device device;
  std::vector<Choice> choices;

  /// Frames that have left the node that was added last.
  std::int64_t frames = 0;
  /// Frames that an overflow policy, a Join or a VideoRate node left out.
  std::int64_t dropped_frames = 0;
  /// 0 when any stream's length is unknown.
  std::int64_t expected_frames = 0;
  /// The time that Graph::build took, and the time since.
  double startup_seconds = 0;
  double run_seconds = 0;
  Latency latency;
  std::vector<StageStats> stages;
  std::vector<EdgeStats> edges;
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
  std::vector<std::string> warnings;
  /// What stopped the run, if anything did, and then the errors that it went on after.
  std::vector<Error> errors;
};

}  // namespace zerohop
