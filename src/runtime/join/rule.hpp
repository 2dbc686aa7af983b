#pragma once

#include <list>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/recycled_memory.hpp"
#include "runtime/flow.hpp"
#include "runtime/message.hpp"

namespace zerohop {

/// A list whose links are used again.
struct Messages : std::pmr::list<Message> {
  Messages() : std::pmr::list<Message>(&recycled_memory()) {}
};

/// What a join's rule knows of its place in the graph.
struct JoinSetting {
  nodes::Join options;
  /// By input: the sources whose streams it brings.
  std::vector<std::set<std::string>> sources;
  /// As FlowNode has it.
  std::map<Item, std::vector<int>> takes;
  int max_objects = 0;
  /// The samples of each stream that the nodes before it may keep, together.
  int kept_upstream = 0;
};

/// How one kind of join turns its inputs' messages into one sequence. It neither waits nor locks.
/// Apart from Latest, the sequence depends on each input's messages and not on their timing.
class JoinRule {
 public:
  virtual ~JoinRule() = default;

  virtual void accept(int port, Message message) = 0;
  /// Nothing more comes from that input.
  virtual void finish(int port) = 0;
  /// Appends the next messages that are settled, with at most `most` samples among them.
  virtual void advance(std::vector<Message>& out, std::size_t most) = 0;

  /// After `advance` has given all that it can: whether it lacks a message from that input.
  virtual bool awaits(int port) const = 0;
  /// The messages that it holds from that input.
  virtual std::size_t held(int port) const = 0;
  /// It will give no more, whatever its inputs still bring.
  virtual bool is_done() const = 0;
};

std::unique_ptr<JoinRule> make_pairing(const JoinSetting& setting, StageContext& stage);
std::unique_ptr<JoinRule> make_round_robin(const JoinSetting& setting);
std::unique_ptr<JoinRule> make_latest(const JoinSetting& setting, Journal& journal);

}  // namespace zerohop
