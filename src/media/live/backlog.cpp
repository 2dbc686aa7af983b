#include "media/live/backlog.hpp"

#include <algorithm>
#include <utility>

#include "core/back_off.hpp"

namespace zerohop {
namespace {

constexpr std::size_t kReadAhead = 8;
/// For a peer that sends much faster than any camera.
constexpr std::size_t kMostBytes = std::size_t{128} << 20;
constexpr std::size_t kMostItems = 1024;

}  // namespace

int Backlog::offer(CodedFrame frame) {
  const std::scoped_lock lock(mutex_);
  if (awaits_keyframe_ && !frame.is_keyframe) {
    return 1;
  }
  append({std::move(frame), true, std::exchange(awaits_keyframe_, false)});
  return is_behind(items_.back().frame) ? drop_to_last_keyframe() : 0;
}

bool Backlog::is_behind(const CodedFrame& newest) const {
  const auto oldest =
      std::ranges::find_if(items_, [](const Item& item) { return item.frame.packet != nullptr; });
  return newest.arrival.received - oldest->frame.arrival.received > duration_of(most_seconds_) ||
         bytes_ > kMostBytes || items_.size() > kMostItems;
}

int Backlog::drop_to_last_keyframe() {
  const auto last = std::find_if(items_.rbegin(), std::prev(items_.rend()),
                                 [](const Item& item) { return item.frame.is_keyframe; });
  // To go on from the first would gain nothing.
  awaits_keyframe_ = last == std::prev(items_.rend());
  const std::size_t kept = awaits_keyframe_ ? 0 : last - items_.rbegin() + 1;
  int dropped = 0;
  for (; items_.size() > kept; items_.pop_front()) {
    bytes_ -= items_.front().frame.bytes;
    dropped += items_.front().frame.packet ? 1 : 0;
  }
  if (!items_.empty()) {
    items_.front().follows_gap = true;
  }
  return dropped;
}

void Backlog::push(CodedFrame frame, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  if (changed_.wait(lock, stop, [this] { return items_.size() < kReadAhead; })) {
    append({std::move(frame)});
  }
}

void Backlog::await_hunger(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [this] { return is_awaited_ && items_.empty(); });
}

void Backlog::end_connection() {
  const std::scoped_lock lock(mutex_);
  if (items_.empty() || items_.back().frame.packet) {
    append({});
  }
}

void Backlog::append(Item item) {
  bytes_ += item.frame.bytes;
  items_.push_back(std::move(item));
  changed_.notify_all();
}

void Backlog::close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

std::optional<Backlog::Item> Backlog::pop(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  is_awaited_ = true;
  changed_.notify_all();
  changed_.wait(lock, stop, [this] { return !items_.empty() || is_closed_; });
  is_awaited_ = false;
  if (items_.empty() || stop.stop_requested()) {
    return std::nullopt;
  }
  Item item = std::move(items_.front());
  items_.pop_front();
  bytes_ -= item.frame.bytes;
  changed_.notify_all();
  return item;
}

}  // namespace zerohop
