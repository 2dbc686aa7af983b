#include "runtime/inbox.hpp"

#include <algorithm>
#include <utility>

#include "core/stopwatch.hpp"

namespace zerohop {

Edge::Edge(Inbox& inbox, Config config, Journal& journal)
    : inbox_(inbox), config_(std::move(config)), journal_(journal), spare_(config_.capacity) {}

bool Edge::push(std::span<Message> messages) {
  std::unique_lock lock(inbox_.mutex_);
  for (Message& message : messages) {
    if (is_full()) {
      await_room(lock);
    }
    if (is_closed_) {
      break;
    }
    enqueue(message);
  }
  if (discarders_ > 0) {
    drop_all();
  }
  // Also with nothing to push, so that an idle producer learns of it.
  const bool is_open = !is_closed_;
  if (!queued_.empty() && (samples_ >= inbox_.lingering_for_ || is_full())) {
    lock.unlock();
    inbox_.arrived_.notify_all();
  }
  return is_open;
}

void Edge::await_room(std::unique_lock<std::mutex>& lock) {
  if (discarders_ > 0) {
    drop_all();
    return;
  }
  const Stopwatch clock;
  inbox_.arrived_.notify_all();
  has_waiting_producer_ = true;
  left_.wait(lock, [this] { return !is_full() || is_closed_; });
  has_waiting_producer_ = false;
  counters_.blocked_seconds += clock.seconds();
}

int Edge::await_fewer_than(int samples, std::chrono::steady_clock::time_point end) {
  std::unique_lock lock(inbox_.mutex_);
  const auto missing = [&] {
    return config_.keeps_latest ? samples : samples - static_cast<int>(samples_);
  };
  if (missing() <= 0) {
    const Stopwatch clock;
    has_waiting_producer_ = true;
    left_.wait_until(lock, end, [&] { return missing() > 0 || is_closed_; });
    has_waiting_producer_ = false;
    counters_.blocked_seconds += clock.seconds();
  }
  return std::max(missing(), 0);
}

void Edge::enqueue(Message& message) {
  if (message.is_sample()) {
    ++counters_.offered;
    ++samples_;
  }
  const auto place = config_.keeps_latest ? make_way_for(message) : queued_.end();
  if (spare_.empty()) {
    spare_.emplace_back();
  }
  spare_.front() = std::move(message);
  queued_.splice(place, spare_, spare_.begin());
}

// A sample goes where the first that it replaces was, or a busy stream would never get its turn.
Edge::Messages::iterator Edge::make_way_for(const Message& message) {
  const auto is_outdated = [&](const Message& other) {
    return other.sample.stream() == message.sample.stream() &&
           (other.kind == Message::Kind::Skip ||
            (message.is_sample() && other.sample.frame() < message.sample.frame()));
  };
  std::optional<Messages::iterator> place;
  for (auto other = queued_.begin(); other != queued_.end();) {
    if (!is_outdated(*other)) {
      // Nothing may overtake what stays of its own stream.
      place = other->sample.stream() == message.sample.stream() ? std::nullopt : place;
      ++other;
      continue;
    }
    journal_.add_dropped(other->is_sample() ? 1 : 0);
    const bool moves_on = !place || *place == other;
    other = drop(other);
    place = moves_on ? other : *place;
  }
  return place.value_or(queued_.end());
}

Edge::Messages::iterator Edge::drop(Messages::iterator message) {
  if (message->is_sample()) {
    ++counters_.dropped;
    --samples_;
  }
  *message = {};
  const auto next = std::next(message);
  spare_.splice(spare_.begin(), queued_, message);
  return next;
}

void Edge::drop_all() {
  while (!queued_.empty()) {
    drop(queued_.begin());
  }
  left_.notify_all();
}

bool Edge::fills_a_lane(Quota quota) const {
  if (quota.lanes() == 1 || samples_ < quota.each()) {
    return samples_ >= quota.each();
  }
  return std::ranges::any_of(queued_, [&](const Message& message) {
    return quota.admit(message) && quota.has_full_lane();
  });
}

void Edge::deliver(std::vector<Message>& into, Quota quota, std::size_t most_messages) {
  std::size_t samples = 0;
  for (; !queued_.empty() && most_messages > 0 && quota.admit(queued_.front()); --most_messages) {
    samples += queued_.front().is_sample() ? 1 : 0;
    into.push_back(std::move(queued_.front()));
    spare_.splice(spare_.begin(), queued_, queued_.begin());
  }
  samples_ -= samples;
  counters_.delivered += static_cast<std::int64_t>(samples);
  if (has_waiting_producer_) {
    left_.notify_all();
  }
}

void Edge::close() {
  const std::scoped_lock lock(inbox_.mutex_);
  is_closed_ = true;
  inbox_.arrived_.notify_all();
  left_.notify_all();
}

void Edge::cancel() {
  const std::scoped_lock lock(inbox_.mutex_);
  is_closed_ = true;
  drop_all();
  inbox_.arrived_.notify_all();
}

void Edge::begin_discarding() {
  const std::scoped_lock lock(inbox_.mutex_);
  ++discarders_;
  drop_all();
}

void Edge::end_discarding() {
  const std::scoped_lock lock(inbox_.mutex_);
  --discarders_;
}

bool Edge::is_finished() const {
  const std::scoped_lock lock(inbox_.mutex_);
  return is_closed_ && queued_.empty();
}

bool Edge::is_blocking() const {
  const std::scoped_lock lock(inbox_.mutex_);
  return has_waiting_producer_ && is_full();
}

Edge& Inbox::add_edge(Edge::Config config, Journal& journal) {
  is_awaited_.push_back(false);
  return edges_.emplace_back(*this, std::move(config), journal);
}

bool Inbox::await_first(std::unique_lock<std::mutex>& lock, std::optional<Duration> timeout) {
  const Edge& edge = edges_.front();
  const auto has_news = [&] { return !edge.queued_.empty() || edge.is_closed_; };
  if (timeout) {
    return arrived_.wait_for(lock, *timeout, has_news);
  }
  is_awaited_.front() = true;
  arrived_.wait(lock, has_news);
  is_awaited_.front() = false;
  return true;
}

bool Inbox::await(std::optional<Duration> timeout) {
  std::unique_lock lock(mutex_);
  return await_first(lock, timeout) && !edges_.front().queued_.empty();
}

bool Inbox::take(std::vector<Message>& into, const Quota& quota, const Wait& wait) {
  std::unique_lock lock(mutex_);
  if (!await_first(lock, wait.timeout)) {
    return true;
  }
  Edge& edge = edges_.front();
  // An edge that keeps only the newest would not fill a batch by waiting; it would drop.
  if (wait.linger > Duration::zero() && edge.samples_ > 0 && !edge.config_.keeps_latest) {
    lingering_for_ = quota.each();
    arrived_.wait_for(lock, wait.linger, [&] {
      return edge.fills_a_lane(quota) || edge.is_full() || edge.is_closed_;
    });
    lingering_for_ = 0;
  }
  const bool has_more = !edge.queued_.empty();
  edge.deliver(into, quota, edge.config_.capacity);
  return has_more;
}

void Inbox::take(std::span<Request> requests) {
  std::unique_lock lock(mutex_);
  const auto has_news = [&] {
    for (std::size_t port = 0; port < requests.size(); ++port) {
      if (requests[port].room > 0 && (!edges_[port].queued_.empty() || edges_[port].is_closed_)) {
        return true;
      }
    }
    return false;
  };
  for (std::size_t port = 0; port < requests.size(); ++port) {
    is_awaited_[port] = requests[port].is_awaited;
  }
  arrived_.wait(lock, has_news);
  std::fill(is_awaited_.begin(), is_awaited_.end(), false);

  for (std::size_t port = 0; port < requests.size(); ++port) {
    Request& request = requests[port];
    Edge& edge = edges_[port];
    edge.deliver(request.taken, Quota(request.room), request.room);
    request.is_finished = edge.is_closed_ && edge.queued_.empty();
  }
}

std::vector<const Edge*> Inbox::awaited() const {
  const std::scoped_lock lock(mutex_);
  std::vector<const Edge*> awaited;
  for (std::size_t port = 0; port < edges_.size(); ++port) {
    if (is_awaited_[port] && edges_[port].queued_.empty() && !edges_[port].is_closed_) {
      awaited.push_back(&edges_[port]);
    }
  }
  return awaited;
}

}  // namespace zerohop
