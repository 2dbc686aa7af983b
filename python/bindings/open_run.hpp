#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>

#include <sys/types.h>

#include "errors.hpp"

namespace zerohop::python {

/// A Run as Python holds it. It waits without the GIL, heeds Ctrl-C, and ends before Python does.
class OpenRun {
 public:
  using Seconds = std::optional<double>;

  OpenRun(const Graph& graph, const RunOptions& options);
  ~OpenRun();
  OpenRun(const OpenRun&) = delete;
  OpenRun& operator=(const OpenRun&) = delete;

  /// For `atexit`.
  static void stop_all();

  PushStatus push(const Payload& payload, const PushOptions& options, Seconds timeout);
  Pulled pull(const std::string& output, Seconds timeout);
  bool wait(Seconds timeout);
  Stats stats();
  /// Both free the run's memory and threads, and may be called again.
  void close();
  void stop();

  /// Calls `work(run)` without the GIL. It does nothing once the run is closed.
  template <class Work>
  void use(const Work& work) {
    try {
      const WithoutGil released;
      if (const std::shared_ptr<Run> run = current()) {
        work(*run);
      }
    } catch (const Error& error) {
      last_raised_ = error.what();
      raised_->raise(error);
    }
  }

 private:
  std::shared_ptr<Run> current();
  /// Calls `attempt(run, patience)` until that returns true, or the time is up.
  template <class Attempt>
  void persist(Seconds timeout, const Attempt& attempt);
  void show_warnings(const std::vector<std::string>& all);

  std::shared_ptr<Raised> raised_ = std::make_shared<Raised>();
  /// A child that was forked has none of the run's threads.
  pid_t process_;
  std::size_t warnings_shown_ = 0;
  std::atomic<std::size_t> problems_seen_ = 0;
  /// Closing does not raise what Python has had already.
  std::string last_raised_;

  /// It guards what follows, and is never held while the GIL is asked for.
  std::mutex mutex_;
  std::shared_ptr<Run> run_;
  Stats last_stats_;
};

}  // namespace zerohop::python
