#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/flow.hpp"
#include "runtime/in_flight.hpp"
#include "runtime/inlet.hpp"
#include "runtime/join/joiner.hpp"
#include "runtime/outbox.hpp"
#include "runtime/stage_pools.hpp"

namespace zerohop {

/// Drives one node: forms its batches, orders its work behind its input's, and passes results on.
class Stage final : public StageContext {
 public:
  /// What all the stages of a run share.
  struct Shared {
    RunOptions options;
    int batch_size = 1;
    /// The run's device, and the one for nodes that run on the host.
    DeviceContext* device = nullptr;
    DeviceContext* host = nullptr;
    Journal* journal = nullptr;
    PathGuard* paths = nullptr;
  };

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

  Stage(FlowNode planned, Wiring wiring, const Shared& shared);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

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
  bool is_source() const { return planned_.contract.role == Role::Source; }
  const std::vector<Exit>& exits() const { return outbox_.exits(); }
  State state() const;
  /// Null unless the node offers that, from runtime/controls.hpp.
  template <class Control>
  Control* control() const {
    return dynamic_cast<Control*>(node_.get());
  }

  Device device() const override { return queue_->device().device(); }
  void* cuda_stream() const override { return queue_->native_handle(); }
  int batch_size() const override { return shared_.batch_size; }
  std::vector<std::shared_ptr<const Stream>> streams() const override;
  Buffer acquire(std::size_t size, int pool) override;
  void emit(Sample sample) override;
  std::shared_ptr<const Stream> add_stream(Stream stream) override;
  void end_stream(int stream) override;
  void finish() override;
  void warn(std::string message) override { journal().warn(std::move(message)); }
  void defer_error(const Error& error) override { journal().defer_error(error.with_node(name())); }

  Queue& queue() const override { return *queue_; }
  Journal& journal() const override { return *shared_.journal; }
  PathGuard& paths() const override { return *shared_.paths; }
  const StageFacts& facts() const override { return planned_.facts; }
  const std::string& name() const override { return planned_.name; }
  int add_step(std::string step) override;
  void begin_step(int step) override { in_flight_.mark(step); }
  BufferPool& add_result_pool(Purpose purpose) override;
  BufferPool& add_pool(Purpose purpose, BufferPool::Count count) override;
  int kept_of_a_stream() const override {
    return wiring_.kept.for_each_stream + wiring_.kept.in_all;
  }
  void hold(Buffer buffer) override { in_flight_.hold_scratch(buffer); }
  const RunOptions& options() const override { return shared_.options; }
  int await_demand() override;

 private:
  /// What makes a node hear that a stream has changed.
  struct Form {
    Size size;
    Size image;
    std::uint64_t tensor_shapes = 0;

    static Form of(const Sample& sample);
    friend bool operator==(const Form&, const Form&) = default;
  };

  void produce();
  void consume();
  bool receive();
  void take_batch();
  void process_batch();
  bool announce_changes();
  void end_streams();
  void begin_work(std::size_t frames);
  void pass_on(int frames);
  void close_node();
  /// Sized for the streams that there are by now.
  StagePools& current_pools();
  void require_source(const char* action) const;
  void end_own_streams();

  FlowNode planned_;
  Wiring wiring_;
  const Shared& shared_;
  std::unique_ptr<Queue> queue_;
  StagePools pools_;
  std::unique_ptr<Inlet> inlet_;
  std::unique_ptr<Node> node_;
  std::unique_ptr<Joiner> joiner_;
  InFlight in_flight_;

  /// The node's row in the report, unless it adds its own.
  std::optional<int> own_step_;
  bool has_steps_ = false;
  bool opened_ = false;
  std::vector<Message> received_;
  std::vector<Sample> batch_;
  Outbox outbox_;
  /// By stream, once it has started.
  std::vector<std::optional<Form>> forms_;
  /// A source's streams that have not ended, by ID.
  std::map<int, std::shared_ptr<const Stream>> open_streams_;
  int streams_added_ = 0;
  bool finished_ = false;
  std::atomic<bool> input_closed_ = false;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace zerohop
