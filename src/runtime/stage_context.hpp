#pragma once

#include <chrono>
#include <string>

#include "core/buffer_pool.hpp"
#include "core/queue.hpp"
#include "runtime/journal.hpp"
#include "runtime/path_guard.hpp"
#include "zerohop/node.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// How long a source waits for a frame before it returns, and so notices that the run is ending.
inline constexpr std::chrono::milliseconds kSourcePatience(50);

/// What the planner works out for one node from the contracts around it.
struct StageFacts {
  /// The most objects that a frame brings to the node.
  int max_objects = 0;
  /// The weakest score that the next readers of the node's objects ask for.
  std::optional<float> weakest_score;
  /// The tensors that reach it.
  std::vector<TensorSpec> tensors;
  /// The later nodes that take Stream::sound.
  int sound_listeners = 0;
  /// The furthest back that later nodes take Stream::packets.
  std::optional<double> replay_seconds;
  /// More streams are expected than there are when it opens.
  bool is_open_ended = false;
};

/// What the library's own nodes get beyond NodeContext.
class StageContext : public NodeContext {
 public:
  static StageContext& of(NodeContext& context) { return static_cast<StageContext&>(context); }

  virtual Queue& queue() const = 0;
  virtual Journal& journal() const = 0;
  virtual PathGuard& paths() const = 0;
  virtual const StageFacts& facts() const = 0;
  /// The node's name in its graph.
  virtual const std::string& name() const = 0;

  /// Or it may come to have. An output then names each.
  bool has_several_streams() const { return facts().is_open_ended || streams().size() > 1; }

  /// Called in Node::open, to replace the node's one row in the report by rows of its own.
  virtual int add_step(std::string name) = 0;
  /// Called in Node::process. The batch's time from here on belongs to `step`.
  virtual void begin_step(int step) = 0;

  /// For a node that gives each sample a buffer. The stage owns the pool, and waits until it can
  /// serve a whole batch before it calls the node, so that the wait is not timed as work.
  virtual BufferPool& add_result_pool(Purpose purpose) = 0;
  /// For a node that draws on a pool in a rhythm of its own, once its streams are known. The stage
  /// owns the pool, and adds to `count` what later nodes and the user may keep.
  virtual BufferPool& add_pool(Purpose purpose, BufferPool::Count count) = 0;

  /// For a pool of one stream's own: how many of its buffers later nodes and the user may keep.
  virtual int kept_of_a_stream() const = 0;
  /// Called in Node::process. It keeps the buffer until the call's work is done.
  virtual void hold(Buffer buffer) = 0;

  virtual const RunOptions& options() const = 0;
  /// For a source that picks its samples as late as it can. Sleeps until less than a batch waits
  /// for each of its readers, and returns what is missing from one. 0 after kSourcePatience.
  virtual int await_demand() = 0;

  /// False for a stream that this node's twin on another device gets.
  virtual bool handles(const Stream& stream) const = 0;
  /// For a source: its context on each of the run's devices, in the order in which its streams
  /// should go to them. A stream stays on the device of the context that adds it.
  virtual std::vector<StageContext*> lanes() = 0;

 protected:
  ~StageContext() = default;
};

}  // namespace zerohop
