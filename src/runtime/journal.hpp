#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "runtime/latency_histogram.hpp"
#include "runtime/trace.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

/// All that a run's threads record: streams, choices, times and errors. Any thread may use it, and
/// what is counted for each batch takes no lock.
class Journal {
 public:
  /// These two, and `add_step`, are for while the run is built.
  void set_pipeline(std::string pipeline) { pipeline_ = std::move(pipeline); }
  void start_trace(const std::filesystem::path& path);
  void end_trace();

  std::shared_ptr<const Stream> add_stream(Stream stream);
  /// For each stream of a source; 0 where its length is unknown.
  void expect_frames(std::int64_t frames);
  /// For a stream that a user took away. Nodes then keep nothing of it for the report.
  void mark_removed(int stream);
  bool is_removed(int stream) const;
  /// By ID.
  std::vector<std::shared_ptr<const Stream>> streams() const;
  /// Without those that were removed.
  std::size_t stream_count() const {
    const std::size_t removed = removed_count_;
    return stream_count_ - removed;
  }
  /// It rises with each stream that is added or removed.
  std::size_t stream_changes() const { return stream_count_ + removed_count_; }

  /// Adds a row to the report's stages, and returns its number.
  int add_step(std::string name, std::string node);
  void add_work(int step, double seconds, int frames, double ended_seconds_ago = 0);
  /// For frames that have left the last node.
  void add_finished(std::span<const std::chrono::steady_clock::time_point> entered_at);
  void add_dropped(int frames) { dropped_frames_ += frames; }
  void add_warm_up() { ++warm_ups_; }

  /// A choice, an output or a warning that is already there is not repeated.
  void choose(Choice choice);
  void add_output(std::string path);
  void warn(std::string message);
  void set_stall(std::optional<Stall> stall);
  void defer_error(const Error& error);
  /// Keeps the first failure alone: later ones follow from it.
  void fail(const Error& error);
  bool has_failed() const;
  std::size_t problem_count() const;
  /// Throws the failure, or else the first deferred error, if there is one.
  void throw_if_failed() const;
  /// With the run's pipeline in its report.
  Error completed(const Error& error) const { return error.with_pipeline(pipeline_); }

  Stats stats() const;

 private:
  struct Row {
    std::string name;
    std::string node;
    std::atomic<std::int64_t> batches = 0;
    std::atomic<std::int64_t> frames = 0;
    std::atomic<double> seconds = 0;
  };

  std::string pipeline_;
  std::optional<Trace> trace_;
  std::deque<Row> rows_;
  LatencyHistogram latency_;
  std::atomic<std::int64_t> frames_ = 0;
  std::atomic<std::int64_t> dropped_frames_ = 0;
  std::atomic<std::int64_t> warm_ups_ = 0;
  std::atomic<std::size_t> stream_count_ = 0;
  std::atomic<std::size_t> removed_count_ = 0;

  mutable std::mutex mutex_;
  /// Its lists, and the frames expected.
  Stats stats_;
  std::vector<std::shared_ptr<const Stream>> streams_;
  std::set<std::string, std::less<>> said_;
  std::set<std::string> named_outputs_;
  std::set<int> removed_;
  bool has_endless_stream_ = false;
  bool failed_ = false;
};

/// The exception in flight as an Error that concerns `node`.
Error current_error(const std::string& node);

}  // namespace zerohop
