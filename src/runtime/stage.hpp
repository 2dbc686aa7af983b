#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "core/worker_pool.hpp"
#include "runtime/flow.hpp"
#include "runtime/inlet.hpp"
#include "runtime/join/joiner.hpp"
#include "runtime/lane.hpp"
#include "runtime/outbox.hpp"
#include "runtime/own_streams.hpp"
#include "runtime/run_shared.hpp"

namespace zerohop {

/// Drives one node: forms its batches, shares each out among its lanes, and passes the results on
/// in the order in which their frames came.
class Stage {
 public:
  struct Wiring {
    /// A source's has no edge.
    Inbox* inbox = nullptr;
    Outbox::Config outbox;
    std::optional<JoinSetting> join;
    /// The sources that are of no more use once this stage will give no more.
    std::vector<Stage*> dependent_sources;
    StagePools::Kept kept;
    /// Frames count as finished when they leave it.
    bool is_last = false;
  };

  /// What the stage's thread is doing, as far as another thread can tell.
  struct State {
    bool has_ended = false;
    bool is_source = false;
    /// Its device has work of its own left.
    bool has_work_in_flight = false;
    /// It sleeps until one of its buffers comes back.
    bool is_starved = false;
    bool holds_samples = false;
    const Edge* blocked_on = nullptr;
    std::vector<const Edge*> awaited;
  };

  Stage(FlowNode planned, Wiring wiring, const RunShared& shared);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  /// Whether the calling thread works for a stage of that run.
  static bool is_thread_of(const RunShared& run);

  void open();
  /// The stage's thread. It returns when the input ends or the run is cut short; false if it
  /// failed.
  bool run() noexcept;
  /// Tells a source to end its streams, after the frames that were pushed to it.
  void close_input();
  /// For the source that takes pushed frames, once it has added its streams.
  Inlet& add_inlet(const nodes::Input& options);
  /// Null unless frames are pushed to this stage.
  Inlet* inlet() const { return inlet_.get(); }

  const std::string& name() const { return planned_.name; }
  const FlowNode& planned() const { return planned_; }
  const RunShared& shared() const { return shared_; }
  bool is_source() const { return planned_.contract.role == Role::Source; }
  /// It has a node on each of several devices.
  bool is_spread() const { return !is_source() && lanes_.size() > 1; }
  const std::vector<Exit>& exits() const { return outbox_.exits(); }
  State state() const;
  /// Null unless the node offers that, from runtime/controls.hpp.
  template <class Control>
  Control* control() const {
    return dynamic_cast<Control*>(lanes_.front().node());
  }

  /// The same for its node on each device.
  template <class Control, class Use>
  void for_each_control(const Use& use) const {
    for (const Lane& lane : lanes_) {
      if (auto* const control = dynamic_cast<Control*>(lane.node())) {
        use(*control);
      }
    }
  }

  // These two are for its lanes.
  OwnStreams& own_streams() { return own_streams_; }
  std::vector<StageContext*> lanes_in_turn();

 private:
  /// Calls `work(lane)` for each lane that has a node, on that lane's device, side by side.
  template <class Work>
  void in_each_lane(const Work& work);

  void produce();
  void consume();
  bool receive();
  void take_batch(Lane& lane);
  void collect_in_order();
  void collect(std::size_t lane);
  void end_streams();
  void pass_on();
  void close_nodes();

  FlowNode planned_;
  Wiring wiring_;
  const RunShared& shared_;
  OwnStreams own_streams_;
  std::unique_ptr<Inlet> inlet_;
  std::deque<Lane> lanes_;
  std::unique_ptr<Joiner> joiner_;

  std::vector<Message> received_;
  /// By message received.
  std::vector<std::size_t> received_lanes_;
  /// By lane that has a node: how many of its messages are collected, and the batch's fence.
  std::vector<std::size_t> collected_;
  std::vector<std::shared_ptr<const Fence>> fences_;
  Outbox outbox_;
  std::atomic<bool> input_closed_ = false;
  std::atomic<bool> has_ended_ = false;
  /// Only a stage that is spread has any.
  std::optional<WorkerPool> workers_;
};

}  // namespace zerohop
