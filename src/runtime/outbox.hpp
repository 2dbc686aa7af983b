#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/inbox.hpp"

namespace zerohop {

/// One edge out of a stage, and what goes over it.
struct Exit {
  Edge* edge = nullptr;
  bool carries_image = true;
  bool carries_objects = true;
  bool carries_packet = true;
  std::vector<std::string> released_tensors;
  /// It leads to the user, who gets only samples.
  bool is_for_results = false;
};

/// Collects what a node emits in one call, and hands it to each of the node's readers.
class Outbox {
 public:
  struct Config {
    std::vector<Exit> exits;
    int batch_size = 1;
    /// A join lies ahead, and must hear of each frame that is left out.
    bool announces = false;
    /// A sample that the node has not emitted may still come.
    bool may_emit_later = false;
  };

  explicit Outbox(Config config);

  bool announces() const { return config_.announces; }
  const std::vector<Exit>& exits() const { return config_.exits; }

  void add(Message message) { messages_.push_back(std::move(message)); }
  /// Adds a skip for each frame that is not coming. `given` is what the call's batch was taken
  /// from; its samples need only their envelopes.
  void announce(std::span<const Message> given);
  /// With each lane's fence. False means that no reader is left.
  bool send(std::span<const std::shared_ptr<const Fence>> fences);
  void close();

 private:
  /// The last frames of one stream.
  struct Lag {
    std::int64_t given = -1;
    std::int64_t emitted = -1;
  };

  void announce_in_order(std::span<const Message> given);
  void announce_when_caught_up(std::span<const Message> given);
  Lag& lag_of(const Sample& sample);
  bool send_part(std::span<Message> part);

  Config config_;
  std::vector<Message> messages_;
  std::vector<Message> scratch_;
  std::vector<Lag> lags_;
};

}  // namespace zerohop
