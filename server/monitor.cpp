#include "server/monitor.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "zerohop/json.hpp"

namespace zerohop::server {
namespace {

constexpr std::size_t kMostNotices = 4096;
constexpr auto kLately = std::chrono::seconds(2);

}  // namespace

Graph Monitor::node() {
  return {{.name = "monitor"}, [this](const Sample& sample) { note(sample); }};
}

void Monitor::note(const Sample& sample) {
  const std::scoped_lock lock(mutex_);
  Beats& beats = streams_[sample.stream()];
  beats.latest[beats.count++ % beats.latest.size()] = {Clock::now(), sample.age()};
  const auto notice = [this](const std::string& stream, std::string json) {
    notices_.push_back({++last_number_, stream, std::move(json)});
    if (notices_.size() > kMostNotices) {
      notices_.pop_front();
    }
    noticed_.notify_all();
  };
  for (const Event& event : sample.events()) {
    notice(sample.stream_info().name, to_json(sample, event));
  }
  for (const Description& description : sample.descriptions()) {
    notice(description.stream_name, to_json(description));
  }
}

Monitor::Pulse Monitor::pulse_of(int stream) const {
  const Clock::time_point now = Clock::now();
  std::vector<Beat> recent;
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = streams_.find(stream); found != streams_.end()) {
      std::ranges::copy_if(found->second.latest, std::back_inserter(recent),
                           [&](const Beat& beat) { return beat.at > now - kLately; });
    }
  }
  if (recent.empty()) {
    return {};
  }
  // A fast stream's beats reach back less far.
  const bool is_full = recent.size() == Beats().latest.size();
  const std::chrono::duration<double> span =
      is_full ? now - std::ranges::min(recent, {}, &Beat::at).at : Clock::duration(kLately);
  std::ranges::sort(recent, {}, &Beat::latency);
  return {static_cast<double>(recent.size()) / span.count(), recent[recent.size() / 2].latency,
          recent.back().latency};
}

void Monitor::forget(int stream) {
  const std::scoped_lock lock(mutex_);
  streams_.erase(stream);
}

std::uint64_t Monitor::last_number() const {
  const std::scoped_lock lock(mutex_);
  return last_number_;
}

std::vector<Monitor::Notice> Monitor::events_after(std::uint64_t number,
                                                   std::chrono::milliseconds timeout) const {
  std::unique_lock lock(mutex_);
  noticed_.wait_for(lock, timeout, [&] { return last_number_ > number; });
  return {std::ranges::upper_bound(notices_, number, {}, &Notice::number), notices_.end()};
}

}  // namespace zerohop::server
