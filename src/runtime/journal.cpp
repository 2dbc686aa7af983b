#include "runtime/journal.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include <fmt/format.h>

namespace zerohop {

std::shared_ptr<const Stream> Journal::add_stream(Stream stream) {
  const std::scoped_lock lock(mutex_);
  stream.id = static_cast<int>(streams_.size());
  return streams_.emplace_back(std::make_shared<Stream>(std::move(stream)));
}

std::vector<std::shared_ptr<const Stream>> Journal::streams() const {
  const std::scoped_lock lock(mutex_);
  return streams_;
}

int Journal::add_step(std::string name) {
  const std::scoped_lock lock(mutex_);
  stats_.stages.push_back({.name = std::move(name)});
  return static_cast<int>(stats_.stages.size()) - 1;
}

void Journal::add_work(int step, double seconds, int frames) {
  const std::scoped_lock lock(mutex_);
  StageStats& stage = stats_.stages[step];
  stage.seconds += seconds;
  stage.frames += frames;
  stage.batches += frames > 0 ? 1 : 0;
}

void Journal::add_finished(std::span<const std::chrono::steady_clock::time_point> entered_at) {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock(mutex_);
  for (const auto start : entered_at) {
    latency_.add(std::chrono::duration<double>(now - start).count());
  }
  stats_.frames += std::ssize(entered_at);
}

void Journal::add_dropped(int frames) {
  const std::scoped_lock lock(mutex_);
  stats_.dropped_frames += frames;
}

void Journal::add_warm_up() {
  const std::scoped_lock lock(mutex_);
  ++stats_.warm_ups;
}

void Journal::choose(Choice choice) {
  const std::scoped_lock lock(mutex_);
  const bool known = std::ranges::any_of(stats_.choices, [&](const Choice& other) {
    return other.subject == choice.subject && other.choice == choice.choice;
  });
  if (!known) {
    stats_.choices.push_back(std::move(choice));
  }
}

void Journal::add_output(std::string path) {
  const std::scoped_lock lock(mutex_);
  stats_.outputs.push_back(std::move(path));
}

void Journal::warn(std::string message) {
  const std::scoped_lock lock(mutex_);
  stats_.warnings.push_back(std::move(message));
}

void Journal::defer_error(const Error& error) {
  const std::scoped_lock lock(mutex_);
  stats_.errors.push_back(error);
}

void Journal::fail(const Error& error) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(failed_, true)) {
    stats_.errors.insert(stats_.errors.begin(), error);
  }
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
  stats.latency = latency_.summary();
  for (const auto& stream : streams_) {
    if (stream->expected_frames == 0) {
      stats.expected_frames = 0;
      break;
    }
    stats.expected_frames += stream->expected_frames;
  }
  return stats;
}

Error current_error(const std::string& node) {
  const auto blame = [&](const char* what) {
    return Error("runtime.node_failed", fmt::format("node '{}' threw: {}", node, what),
                 "mend the node, or catch the exception inside it");
  };
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {"resource.memory", fmt::format("node '{}' ran out of host memory", node),
            "use a smaller batch or fewer streams"};
  } catch (const std::exception& error) {
    return blame(error.what());
  } catch (...) {
    return blame("an exception of unknown type");
  }
}

}  // namespace zerohop
