#include "outputs/messages/outgoing.hpp"

#include <ranges>
#include <utility>

namespace zerohop {
namespace {

/// Enough to keep a distant broker busy with a hundred cameras' results.
constexpr std::size_t kMostUnderWay = 512;

std::size_t bytes_of(const Letter& letter) {
  return sizeof(Letter) + letter.stream.size() + letter.text.size();
}

}  // namespace

Outgoing::Outgoing(std::string target, std::size_t most_bytes)
    : most_bytes_(most_bytes), stats_{.target = std::move(target)} {}

void Outgoing::post(Letter letter) {
  const std::scoped_lock lock(mutex_);
  Lane& lane = lanes_[letter.kind];
  letter.number = posted_++;
  lane.bytes += bytes_of(letter);
  lane.letters.push_back(std::move(letter));
  while (lane.bytes > most_bytes_ && lane.letters.size() > 1) {
    lose(pop(lane));
  }
  changed_.notify_all();
}

Letter Outgoing::pop(Lane& lane) {
  Letter letter = std::move(lane.letters.front());
  lane.letters.pop_front();
  lane.bytes -= bytes_of(letter);
  return letter;
}

void Outgoing::lose(const Letter& letter) {
  ++stats_.lost;
  stats_.lost_events += letter.kind == Letter::Event ? 1 : 0;
}

std::size_t Outgoing::count() const {
  return lanes_[Letter::Event].letters.size() + lanes_[Letter::Result].letters.size() +
         under_way_.size();
}

bool Outgoing::has_next() const {
  return count() > under_way_.size() && under_way_.size() < kMostUnderWay;
}

std::optional<Letter> Outgoing::take() {
  const std::scoped_lock lock(mutex_);
  if (!has_next()) {
    return std::nullopt;
  }
  Letter letter =
      pop(lanes_[lanes_[Letter::Event].letters.empty() ? Letter::Result : Letter::Event]);
  under_way_.emplace(letter.number, letter);
  return letter;
}

void Outgoing::await(std::chrono::milliseconds timeout, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, stop, timeout, [this] { return has_next(); });
}

void Outgoing::confirm(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  stats_.sent += static_cast<std::int64_t>(under_way_.erase(number));
  changed_.notify_all();
}

void Outgoing::give_up(std::uint64_t number, const std::string& reason) {
  const std::scoped_lock lock(mutex_);
  if (const auto entry = under_way_.extract(number)) {
    lose(entry.mapped());
    refusal_ = reason;
  }
  changed_.notify_all();
}

void Outgoing::take_back() {
  const std::scoped_lock lock(mutex_);
  for (Letter& letter : std::views::reverse(std::views::values(under_way_))) {
    Lane& lane = lanes_[letter.kind];
    lane.bytes += bytes_of(letter);
    lane.letters.push_front(std::move(letter));
  }
  under_way_.clear();
}

void Outgoing::set_problem(std::string problem) {
  const std::scoped_lock lock(mutex_);
  stats_.is_connected = problem.empty();
  stats_.problem = std::move(problem);
}

void Outgoing::await_empty(std::chrono::steady_clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return count() == 0; });
}

void Outgoing::abandon() {
  take_back();
  const std::scoped_lock lock(mutex_);
  for (Lane& lane : lanes_) {
    while (!lane.letters.empty()) {
      lose(pop(lane));
    }
  }
}

DeliveryStats Outgoing::stats() const {
  const std::scoped_lock lock(mutex_);
  DeliveryStats stats = stats_;
  stats.waiting = static_cast<std::int64_t>(count());
  return stats;
}

std::string Outgoing::refusal() const {
  const std::scoped_lock lock(mutex_);
  return refusal_;
}

}  // namespace zerohop
