#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <list>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/edge_counters.hpp"
#include "runtime/journal.hpp"
#include "runtime/message.hpp"
#include "runtime/quota.hpp"

namespace zerohop {

class Inbox;

/// A bounded queue from one stage to the next. A full one puts its producer to sleep.
class Edge {
 public:
  struct Config {
    std::string from;
    std::string to;
    std::size_t capacity = 1;
    /// It never fills. A sample takes the place of its stream's earlier frames instead.
    bool keeps_latest = false;
  };

  /// Use Inbox::add_edge.
  Edge(Inbox& inbox, Config config, Journal& journal);

  /// Moves the messages in. False means that the edge was cancelled, and some were not taken.
  bool push(std::span<Message> messages);
  /// Takes no more. What is queued can still be taken.
  void close();
  /// Takes no more, and drops what is queued.
  void cancel();
  /// While more calls have begun than ended, it drops what it is given.
  void begin_discarding();
  void end_discarding();

  /// Sleeps until it holds fewer samples than that, or until `end`. Returns how many fewer.
  int await_fewer_than(int samples, std::chrono::steady_clock::time_point end);

  /// It is closed and empty.
  bool is_finished() const;
  /// Its producer sleeps until there is room.
  bool is_blocking() const;
  const Config& config() const { return config_; }
  const EdgeCounters& counters() const { return counters_; }
  EdgeStats stats() const { return counters_.read(config_.from, config_.to); }

 private:
  friend class Inbox;
  using Messages = std::list<Message>;

  bool is_full() const { return !config_.keeps_latest && queued_.size() >= config_.capacity; }
  void await_room(std::unique_lock<std::mutex>& lock);
  void enqueue(Message& message);
  Messages::iterator make_way_for(const Message& message);
  Messages::iterator drop(Messages::iterator message);
  void drop_all();
  bool fills_a_lane(Quota quota) const;
  void deliver(std::vector<Message>& into, Quota quota, std::size_t most_messages);

  Inbox& inbox_;
  Config config_;
  Journal& journal_;
  Messages queued_;
  /// Links go back and forth between the two lists, so neither uses the heap.
  Messages spare_;
  std::size_t samples_ = 0;
  int discarders_ = 0;
  bool is_closed_ = false;
  bool has_waiting_producer_ = false;
  std::condition_variable left_;
  EdgeCounters counters_;
};

/// The edges into one stage. They share a lock, so that a join can sleep until any has news.
class Inbox {
 public:
  using Duration = std::chrono::nanoseconds;

  struct Wait {
    /// For the first message. Unset means for ever.
    std::optional<Duration> timeout;
    /// After the first message, for the rest of the samples.
    Duration linger{};
  };

  /// What a join can take from one edge, and what it got.
  struct Request {
    std::size_t room = 0;
    /// The join cannot go on without this edge.
    bool is_awaited = false;
    std::vector<Message> taken;
    bool is_finished = false;
  };

  Edge& add_edge(Edge::Config config, Journal& journal);
  std::deque<Edge>& edges() { return edges_; }

  /// From the only edge, appends samples up to the quota and the other messages among them. False
  /// means the end; after a timeout it is true, with nothing appended.
  bool take(std::vector<Message>& into, const Quota& quota, const Wait& wait);
  /// Sleeps until the only edge has a message. False means the end, or a timeout.
  bool await(std::optional<Duration> timeout);
  /// Sleeps until an edge for which there is room has a message, or has finished.
  void take(std::span<Request> requests);

  /// The empty edges that the stage sleeps for.
  std::vector<const Edge*> awaited() const;

 private:
  friend class Edge;

  bool await_first(std::unique_lock<std::mutex>& lock, std::optional<Duration> timeout);

  mutable std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Edge> edges_;
  /// By edge.
  std::vector<bool> is_awaited_;
  /// A lingering consumer is not woken for fewer samples.
  std::size_t lingering_for_ = 0;
};

}  // namespace zerohop
