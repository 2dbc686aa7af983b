#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/latency_histogram.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

/// All that a run's threads record: streams, choices, times and errors. Any thread may use it.
class Journal {
 public:
  std::shared_ptr<const Stream> add_stream(Stream stream);
  std::vector<std::shared_ptr<const Stream>> streams() const;

  /// Adds a row to the report's stages, and returns its number.
  int add_step(std::string name);
  void add_work(int step, double seconds, int frames);
  /// For frames that have left the last node.
  void add_finished(std::span<const std::chrono::steady_clock::time_point> entered_at);
  void add_dropped(int frames);
  void add_warm_up();

  /// A choice that is already there is not repeated.
  void choose(Choice choice);
  void add_output(std::string path);
  void warn(std::string message);
  void defer_error(const Error& error);
  /// Keeps the first failure alone: later ones follow from it.
  void fail(const Error& error);
  /// Throws the failure, or else the first deferred error, if there is one.
  void throw_if_failed() const;

  Stats stats() const;

 private:
  mutable std::mutex mutex_;
  Stats stats_;
  std::vector<std::shared_ptr<const Stream>> streams_;
  LatencyHistogram latency_;
  bool failed_ = false;
};

/// The exception in flight as an Error. One of another type is blamed on `node`.
Error current_error(const std::string& node);

}  // namespace zerohop
