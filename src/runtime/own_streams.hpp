#pragma once

#include <map>
#include <memory>
#include <vector>

#include "runtime/flow.hpp"
#include "runtime/message.hpp"
#include "runtime/run_shared.hpp"

namespace zerohop {

/// The streams that one node adds to its run, and the devices that they go to.
class OwnStreams {
 public:
  OwnStreams(const FlowNode& node, const RunShared& run) : node_(node), run_(run) {}

  /// Called before the node opens.
  void open();
  /// The lane of its first stream. The others follow in turn.
  int first_lane() const { return first_lane_; }

  /// A stream that begins on a device stays there, in `lane`. One from the host takes its turn.
  std::shared_ptr<const Stream> add(Stream stream, int lane);
  /// These three append word of each stream that ends.
  void end(int stream, std::vector<Message>& into);
  void end_all(std::vector<Message>& into);
  void finish(std::vector<Message>& into);
  bool is_finished() const { return is_finished_; }

 private:
  void require_source(const char* action) const;

  const FlowNode& node_;
  const RunShared& run_;
  int first_lane_ = 0;
  /// Those that have not ended, by ID.
  std::map<int, std::shared_ptr<const Stream>> open_;
  int added_ = 0;
  bool is_finished_ = false;
};

}  // namespace zerohop
