#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "runtime/in_flight.hpp"
#include "runtime/message.hpp"
#include "runtime/stage_context.hpp"
#include "runtime/stage_pools.hpp"

namespace zerohop {

class Stage;

/// A stage's work on one device: a node, its queue and pools, and the batch that it is at.
class Lane final : public StageContext {
 public:
  struct Config {
    /// Its device's place among the run's.
    int number = 0;
    int batch_size = 1;
    StagePools::Kept kept;
    /// The most fences that the next stages may hold at a time.
    int fences_downstream = 0;
    /// Frames count as finished when they leave it.
    bool is_last = false;
  };

  /// A source's further lanes have no node. They lend it their devices.
  Lane(Stage& stage, DeviceContext& device, std::unique_ptr<Node> node, const Config& config);
  ~Lane();
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;

  Stage& stage() const { return stage_; }
  Node* node() const { return node_.get(); }

  void open();
  /// Sleeps until the device has room for another batch.
  void begin() { in_flight_.begin(); }
  /// Adds the message's sample to the batch, behind its fence.
  void take(Message& message);
  /// One call of a source.
  void produce();
  /// One call of any other node, if its batch holds anything.
  void process();
  void end_stream_of_input(int stream);
  void close() { node_->close(*this); }
  /// What the node has emitted, for the stage to take away.
  std::vector<Message>& emitted() { return emitted_; }
  /// Returns the fence after which the batch's results may be used; null if they are ready now.
  std::shared_ptr<const Fence> end();
  /// Waits for the device, and lets go of every sample.
  void drain();

  // Any thread may ask these two.
  bool is_busy() const { return in_flight_.is_busy(); }
  bool is_starved() const { return pools_.is_starved(); }

  Device device() const override { return queue_->device().device(); }
  void* cuda_stream() const override { return queue_->native_handle(); }
  int batch_size() const override { return config_.batch_size; }
  std::vector<std::shared_ptr<const Stream>> streams() const override;
  Buffer acquire(std::size_t size, int pool) override;
  void emit(Sample sample) override;
  std::shared_ptr<const Stream> add_stream(Stream stream) override;
  void end_stream(int stream) override;
  void finish() override;
  void warn(std::string message) override { journal().warn(std::move(message)); }
  void defer_error(const Error& error) override { journal().defer_error(error.with_node(name())); }

  Queue& queue() const override { return *queue_; }
  Journal& journal() const override;
  PathGuard& paths() const override;
  const StageFacts& facts() const override;
  const std::string& name() const override;
  int add_step(std::string step) override;
  void begin_step(int step) override { in_flight_.mark(step); }
  BufferPool& add_result_pool(Purpose purpose) override;
  BufferPool& add_pool(Purpose purpose, BufferPool::Count count) override;
  int kept_of_a_stream() const override {
    return config_.kept.for_each_stream + config_.kept.in_all;
  }
  void hold(Buffer buffer) override { in_flight_.hold_scratch(buffer); }
  const RunOptions& options() const override;
  int await_demand() override;
  bool handles(const Stream& stream) const override;
  std::vector<StageContext*> lanes() override;

 private:
  /// What makes a node hear that a stream has changed.
  struct Form {
    Size size;
    Size image;
    std::uint64_t tensor_shapes = 0;

    static Form of(const Sample& sample);
    friend bool operator==(const Form&, const Form&) = default;
  };

  bool announce_changes();
  void begin_work(std::size_t frames);
  /// Sized for the streams that there are by now.
  StagePools& current_pools();

  Stage& stage_;
  Config config_;
  std::unique_ptr<Queue> queue_;
  StagePools pools_;
  std::unique_ptr<Node> node_;
  InFlight in_flight_;

  /// The node's row in the report, unless it adds its own.
  std::optional<int> own_step_;
  bool has_steps_ = false;
  bool opened_ = false;
  std::vector<Sample> batch_;
  /// The last fence that the queue was put behind for this batch.
  const Fence* awaited_ = nullptr;
  int frames_ = 0;
  std::vector<Message> emitted_;
  /// By stream, once it has started.
  std::vector<std::optional<Form>> forms_;
};

}  // namespace zerohop
