#include "runtime/journal.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <fmt/format.h>

namespace zerohop {
namespace {

/// A run may last for months.
constexpr std::size_t kLongestList = 10000;

}  // namespace

void Journal::start_trace(const std::filesystem::path& path) {
  trace_.emplace(path);
  for (const Row& row : rows_) {
    trace_->add_track(row.name, row.node);
  }
  add_output(path);
}

void Journal::end_trace() {
  try {
    if (trace_) {
      trace_->close();
    }
  } catch (const Error& error) {
    defer_error(error);
  }
}

std::shared_ptr<const Stream> Journal::add_stream(Stream stream) {
  const std::scoped_lock lock(mutex_);
  stream.id = static_cast<int>(stream_count_++);
  return streams_.emplace_back(std::make_shared<Stream>(std::move(stream)));
}

void Journal::mark_removed(int stream) {
  const std::scoped_lock lock(mutex_);
  removed_.insert(stream);
  ++removed_count_;
  // Its log of packets would last as long as the run.
  const auto bare = std::make_shared<Stream>(*streams_.at(stream));
  bare->packets = nullptr;
  streams_[stream] = bare;
}

bool Journal::is_removed(int stream) const {
  const std::scoped_lock lock(mutex_);
  return removed_.contains(stream);
}

void Journal::expect_frames(std::int64_t frames) {
  const std::scoped_lock lock(mutex_);
  has_endless_stream_ |= frames == 0;
  stats_.expected_frames = has_endless_stream_ ? 0 : stats_.expected_frames + frames;
}

std::vector<std::shared_ptr<const Stream>> Journal::streams() const {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

int Journal::add_step(std::string name, std::string node) {
  rows_.emplace_back(std::move(name), std::move(node));
  return static_cast<int>(rows_.size()) - 1;
}

void Journal::add_work(int step, double seconds, int frames, double ended_seconds_ago) {
  Row& row = rows_[step];
  row.seconds += seconds;
  row.frames += frames;
  row.batches += frames > 0 ? 1 : 0;
  if (trace_ && frames > 0) {
    trace_->add_span(step, seconds, ended_seconds_ago, frames);
  }
}

void Journal::add_finished(std::span<const std::chrono::steady_clock::time_point> entered_at) {
  const auto now = std::chrono::steady_clock::now();
  for (const auto start : entered_at) {
    latency_.add(std::chrono::duration<double>(now - start).count());
  }
  frames_ += std::ssize(entered_at);
}

void Journal::choose(Choice choice) {
  const std::scoped_lock lock(mutex_);
  const bool known = std::ranges::any_of(stats_.choices, [&](const Choice& other) {
    return other.subject == choice.subject && other.choice == choice.choice &&
           other.detail == choice.detail;
  });
  if (!known) {
    stats_.choices.push_back(std::move(choice));
  }
}

void Journal::add_output(std::string path) {
  const std::scoped_lock lock(mutex_);
  if (named_outputs_.insert(path).second) {
    stats_.outputs.push_back(std::move(path));
  }
}

void Journal::warn(std::string message) {
  const std::scoped_lock lock(mutex_);
  if (stats_.warnings.size() < kLongestList && said_.insert(message).second) {
    stats_.warnings.push_back(std::move(message));
  }
}

void Journal::set_stall(std::optional<Stall> stall) {
  const std::scoped_lock lock(mutex_);
  stats_.stall = std::move(stall);
}

void Journal::defer_error(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (stats_.errors.size() < kLongestList) {
    stats_.errors.push_back(completed(error));
  }
}

void Journal::fail(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(failed_, true)) {
    stats_.errors.insert(stats_.errors.begin(), completed(error));
  }
}

bool Journal::has_failed() const {
  const std::scoped_lock lock(mutex_);
  return failed_;
}

std::size_t Journal::problem_count() const {
  const std::scoped_lock lock(mutex_);
  return stats_.warnings.size() + stats_.errors.size();
}

void Journal::throw_if_failed() const {
  const std::scoped_lock lock(mutex_);
  if (!stats_.errors.empty()) {
    throw Error(stats_.errors.front());
  }
}

Stats Journal::stats() const {
  const std::scoped_lock lock(mutex_);
  Stats stats = stats_;
  for (const Row& row : rows_) {
    stats.stages.push_back({row.name, row.batches, row.frames, row.seconds, row.node});
  }
  stats.frames = frames_;
  stats.dropped_frames = dropped_frames_;
  stats.warm_ups = warm_ups_;
  stats.latency = latency_.summary();
  return stats;
}

Error current_error(const std::string& node) {
  const auto blame = [&](const char* what) {
    return Error("runtime.node_failed", fmt::format("node '{}' threw: {}", node, what),
                 "mend the node, or catch the exception inside it")
        .with_node(node);
  };
  try {
    throw;
  } catch (const Error& error) {
    return error.with_node(node);
  } catch (const std::bad_alloc&) {
    return Error("resource.memory", fmt::format("node '{}' ran out of host memory", node),
                 "use a smaller batch or fewer streams")
        .with_node(node);
  } catch (const std::exception& error) {
    return blame(error.what());
  } catch (...) {
    return blame("an exception of unknown type");
  }
}

}  // namespace zerohop
