#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <vector>

#include "core/bounded_queue.hpp"
#include "runtime/in_flight.hpp"
#include "runtime/plan.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop {

/// What passes between stages: a sample, or word that a stream has ended.
struct Message {
  Sample sample;
  /// The sample's data may be used once this has passed. Null means now.
  std::shared_ptr<const Fence> fence;
  std::optional<int> ended_stream;
};

using Edge = BoundedQueue<Message>;

/// Drives one node: forms its batches, orders its work behind its input's, and passes results on.
class Stage final : public StageContext {
 public:
  struct Config {
    /// Null for a source.
    Edge* input = nullptr;
    /// Null when nothing takes the results.
    Edge* output = nullptr;
    PathGuard* paths = nullptr;
    int edge_capacity = 0;
    int batch_size = 1;
    RunOptions options;
    bool is_last = false;
  };

  Stage(PlannedNode planned, DeviceContext& device, Journal& journal, const Config& config);
  ~Stage();
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;

  void open();
  /// The stage's thread. It returns when the input ends or the run is cut short.
  void run() noexcept;
  /// Tells a source to end its streams, after the frames that were pushed to it.
  void close_input();
  /// Null unless frames are pushed to this stage.
  Inlet* inlet() const { return inlet_.get(); }

  Device device() const override { return queue_->device().device(); }
  void* cuda_stream() const override { return queue_->native_handle(); }
  int batch_size() const override { return config_.batch_size; }
  std::vector<std::shared_ptr<const Stream>> streams() const override { return journal_.streams(); }
  void emit(Sample sample) override;
  std::shared_ptr<const Stream> add_stream(Stream stream) override;
  void end_stream(int stream) override;
  void finish() override;
  void warn(std::string message) override { journal_.warn(std::move(message)); }
  void defer_error(const Error& error) override { journal_.defer_error(error); }

  Queue& queue() const override { return *queue_; }
  Journal& journal() const override { return journal_; }
  PathGuard& paths() const override { return *config_.paths; }
  const StageFacts& facts() const override { return facts_; }
  int add_step(std::string name) override;
  BufferPool& add_result_pool(Purpose purpose) override;
  Inlet& add_inlet(Size max_size) override;
  void begin_step(int step) override { in_flight_.mark(step); }

 private:
  void produce();
  void consume();
  void take_batch();
  void check_input(const Sample& sample) const;
  void process_batch();
  bool announce_changes();
  void begin_work(std::size_t frames);
  void pass_on(int frames);
  void close_node();
  void require_source(const char* action) const;

  Contract contract_;
  StageFacts facts_;
  Config config_;
  Journal& journal_;
  std::unique_ptr<Queue> queue_;
  std::vector<std::unique_ptr<BufferPool>> result_pools_;
  std::unique_ptr<Inlet> inlet_;
  std::unique_ptr<Node> node_;
  InFlight in_flight_;

  /// The node's row in the report, unless it adds its own.
  std::optional<int> own_step_;
  bool has_steps_ = false;
  bool opened_ = false;
  std::vector<Message> inbox_;
  std::vector<Sample> batch_;
  std::vector<Message> outbox_;
  /// By stream: the size of its latest sample, once it has started.
  std::vector<std::optional<Size>> sizes_;
  std::vector<int> open_streams_;
  bool finished_ = false;
  std::atomic<bool> input_closed_ = false;
};

}  // namespace zerohop
