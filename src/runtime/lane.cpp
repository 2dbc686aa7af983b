#include "runtime/lane.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/sample_checks.hpp"
#include "runtime/stage.hpp"

namespace zerohop {
namespace {

std::unique_ptr<Queue> make_queue_for(const Contract& contract, DeviceContext& device) {
  device.bind_thread();
  // Short steps go ahead of the network, so that the buffers they hold come back soon.
  return device.make_queue(contract.prefers_full_batches ? Priority::Normal : Priority::High);
}

}  // namespace

Lane::Lane(Stage& stage, DeviceContext& device, std::unique_ptr<Node> node, const Config& config)
    : stage_(stage),
      config_(config),
      queue_(make_queue_for(stage.planned().contract, device)),
      pools_(device, {config.batch_size, config.kept, stage.planned().contract.keeps}),
      node_(std::move(node)),
      in_flight_(*queue_, *stage.shared().journal,
                 {.node = stage.name(),
                  .batch_size = config.batch_size,
                  .fences_downstream = config.fences_downstream,
                  .is_last = config.is_last}) {
  batch_.reserve(config.batch_size);
  emitted_.reserve(3 * config.batch_size);
}

Lane::~Lane() {
  // A node that opened and never ran may have work enqueued on memory that it is about to free.
  try {
    queue_->device().bind_thread();
    queue_->synchronize();
  } catch (const Error& error) {
    journal().fail(error);
  }
}

void Lane::open() {
  queue_->device().bind_thread();
  node_->open(*this);
  if (!has_steps_) {
    own_step_ = add_step(stage_.planned().contract.name);
  }
  opened_ = true;
}

void Lane::take(Message& message) {
  if (message.fence && message.fence.get() != awaited_) {
    awaited_ = message.fence.get();
    queue_->wait(*awaited_);
  }
  check_arriving(message.sample, stage_.planned(), queue_->device());
  in_flight_.hold_input(message.sample);
  batch_.push_back(std::move(message.sample));
}

void Lane::produce() {
  begin_work(batch_size());
  const ProfilerRange range(*stage_.shared().devices.front(), name());
  node_->process({}, *this);
  frames_ = static_cast<int>(std::ranges::count_if(emitted_, &Message::is_sample));
}

void Lane::process() {
  if (batch_.empty()) {
    return;
  }
  frames_ = static_cast<int>(batch_.size());
  std::optional<WarmUp> warm_up(std::in_place);
  if (!announce_changes()) {
    warm_up.reset();
  }
  begin_work(batch_.size());
  const ProfilerRange range(*stage_.shared().devices.front(), name());
  node_->process(batch_, *this);
  batch_.clear();
}

void Lane::end_stream_of_input(int stream) {
  if (stream < std::ssize(forms_) && forms_[stream]) {
    node_->stream_ended(stream, *this);
  }
}

std::shared_ptr<const Fence> Lane::end() {
  awaited_ = nullptr;
  return in_flight_.end(std::exchange(frames_, 0));
}

void Lane::drain() {
  in_flight_.drain();
  batch_.clear();
  emitted_.clear();
}

Lane::Form Lane::Form::of(const Sample& sample) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  Form form{sample.size(), sample.image().size()};
  for (const NamedTensor& item : SampleInternals::tensors(sample)) {
    for (const std::int64_t extent : item.tensor.shape()) {
      form.tensor_shapes = (form.tensor_shapes + extent + 1) * kMixer;
    }
  }
  return form;
}

bool Lane::announce_changes() {
  bool any = false;
  for (const Sample& sample : batch_) {
    if (sample.stream() >= std::ssize(forms_)) {
      forms_.resize(sample.stream() + 1);
    }
    const Form form = Form::of(sample);
    const std::optional<Form> before = std::exchange(forms_[sample.stream()], form);
    if (before == form) {
      continue;
    }
    any = true;
    before ? node_->stream_changed(sample, *this) : node_->stream_started(sample, *this);
    if (config_.is_last) {
      journal().add_warm_up();
    }
  }
  return any;
}

void Lane::begin_work(std::size_t frames) {
  current_pools().begin_call(frames);
  if (own_step_) {
    in_flight_.mark(*own_step_);
  }
}

void Lane::emit(Sample sample) {
  if (!opened_) {
    throw Error("misconfig.node", fmt::format("'{}' emitted a sample in open", name()),
                "emit from process");
  }
  check_emitted(sample, stage_.planned());
  if (auto& entered_at = SampleInternals::entered_at(sample);
      entered_at.time_since_epoch().count() == 0) {
    entered_at = std::chrono::steady_clock::now();
  }
  in_flight_.hold_output(sample);
  emitted_.push_back({.sample = std::move(sample)});
}

std::vector<std::shared_ptr<const Stream>> Lane::streams() const {
  std::vector<std::shared_ptr<const Stream>> streams = journal().streams();
  const std::set<std::string>& reaching = stage_.planned().reaching;
  std::erase_if(streams, [&](const auto& stream) { return !reaching.contains(stream->node); });
  return streams;
}

std::shared_ptr<const Stream> Lane::add_stream(Stream stream) {
  return stage_.own_streams().add(std::move(stream), config_.number);
}

void Lane::end_stream(int stream) {
  stage_.own_streams().end(stream, emitted_);
}

void Lane::finish() {
  stage_.own_streams().finish(emitted_);
}

Journal& Lane::journal() const {
  return *stage_.shared().journal;
}

PathGuard& Lane::paths() const {
  return *stage_.shared().paths;
}

const StageFacts& Lane::facts() const {
  return stage_.planned().facts;
}

const std::string& Lane::name() const {
  return stage_.name();
}

const RunOptions& Lane::options() const {
  return stage_.shared().options;
}

int Lane::await_demand() {
  const auto end = std::chrono::steady_clock::now() + kSourcePatience;
  int demand = batch_size();
  for (const Exit& exit : stage_.exits()) {
    demand = std::min(demand, exit.edge->await_fewer_than(batch_size(), end));
  }
  return demand;
}

bool Lane::handles(const Stream& stream) const {
  return !stage_.is_spread() || stream.lane == config_.number;
}

std::vector<StageContext*> Lane::lanes() {
  return stage_.lanes_in_turn();
}

int Lane::add_step(std::string step) {
  has_steps_ = true;
  if (stage_.is_spread()) {
    step += fmt::format(" [{}]", config_.number);
  }
  return journal().add_step(std::move(step), name());
}

Buffer Lane::acquire(std::size_t size, int pool) {
  Buffer buffer = current_pools().acquire(size, pool);
  if (opened_) {
    // It may be scratch memory, which no sample keeps alive until the device is done.
    in_flight_.hold_scratch(buffer);
  }
  return buffer;
}

BufferPool& Lane::add_result_pool(Purpose purpose) {
  return current_pools().add_for_results(purpose);
}

BufferPool& Lane::add_pool(Purpose purpose, BufferPool::Count count) {
  return current_pools().add(purpose, count);
}

StagePools& Lane::current_pools() {
  pools_.set_streams(static_cast<int>(journal().stream_count()));
  return pools_;
}

}  // namespace zerohop
