#include "notices.hpp"

#include <ctime>
#include <utility>

#include <fmt/chrono.h>

#include "terminal.hpp"

namespace zerohop::cli {
namespace {

/// Longer than any usual wait for a keyframe.
constexpr auto kLongWait = std::chrono::seconds(10);

/// Empty while there is nothing to say yet.
std::string condition_of(const StreamStats& stream, bool has_waited_long) {
  switch (stream.state) {
    case StreamState::Running:
      return stream.size == Size()
                 ? ""
                 : fmt::format("running, {} {}", to_string(stream.size), stream.codec);
    case StreamState::Retrying:
      return stream.problem + " (trying again)";
    case StreamState::AwaitingKeyframe:
      if (!has_waited_long) {
        return "";
      }
      return stream.problem.empty() ? "connected, but no keyframe has come" : stream.problem;
    case StreamState::Failed:
      return stream.problem;
    case StreamState::Ended:
      return "ended";
    case StreamState::Connecting:
      break;
  }
  return "";
}

std::string local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  return fmt::format("{:%F %T}", parts);
}

}  // namespace

void Notices::say_problems(const Stats& stats) {
  for (const std::string& warning : stats.warnings) {
    say_once("warning: " + warning);
  }
  for (const Error& error : stats.errors) {
    say_once(error.what());
  }
}

void Notices::say_once(const std::string& line) {
  if (said_.insert(line).second) {
    clear_status();
    say(line);
  }
}

void Notices::say_changes(const Stats& stats) {
  // What is no longer there is forgotten.
  std::map<std::string, Condition> before = std::exchange(conditions_, {});
  const auto note = [&](const std::string& subject, const std::string& text) {
    Condition& known = conditions_[subject] = before[subject];
    if (text.empty()) {
      return;
    }
    if (std::exchange(known.said, text) != text) {
      clear_status();
      say(fmt::format("{} {}: {}", local_time(), subject, text));
    }
    known.at = Clock::now();
  };
  for (const StreamStats& stream : stats.streams) {
    if (stream.is_camera || names_every_stream_) {
      note(stream.name, condition_of(stream, Clock::now() - before[stream.name].at > kLongWait));
    }
  }
  for (const DeliveryStats& delivery : stats.deliveries) {
    const std::string fault = delivery.problem.empty() ? "" : delivery.problem + " (trying again)";
    note(delivery.target, delivery.is_connected ? "sending" : fault);
  }
}

}  // namespace zerohop::cli
