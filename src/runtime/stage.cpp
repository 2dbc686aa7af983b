#include "runtime/stage.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "runtime/plan.hpp"
#include "runtime/sample_checks.hpp"

namespace zerohop {
namespace {

std::unique_ptr<Queue> make_queue_for(const Contract& contract, const Stage::Shared& shared) {
  DeviceContext& place = contract.place == Place::Device ? *shared.device : *shared.host;
  // Short steps go ahead of the network, so that the buffers they hold come back soon.
  return place.make_queue(contract.prefers_full_batches ? Priority::Normal : Priority::High);
}

/// Each reader may have a fence for each sample on its edge and in its hands.
int fences_held_by(std::size_t readers, int batch) {
  return static_cast<int>(readers) * (edge_capacity(batch) + batch);
}

}  // namespace

Stage::Stage(FlowNode planned, Wiring wiring, const Shared& shared)
    : planned_(std::move(planned)),
      wiring_(std::move(wiring)),
      shared_(shared),
      queue_(make_queue_for(planned_.contract, shared)),
      pools_(queue_->device(), {shared.batch_size, wiring_.kept, planned_.contract.keeps}),
      node_(std::move(planned_.node)),
      in_flight_(
          *queue_, *shared.journal,
          {.node = planned_.name,
           .batch_size = shared.batch_size,
           .fences_downstream = fences_held_by(wiring_.outbox.exits.size(), shared.batch_size),
           .is_last = wiring_.is_last}),
      outbox_(std::move(wiring_.outbox)) {
  received_.reserve(edge_capacity(shared.batch_size));
  batch_.reserve(shared.batch_size);
}

Stage::~Stage() {
  // A node that opened and never ran may have work enqueued on memory that it is about to free.
  try {
    queue_->device().bind_thread();
    queue_->synchronize();
  } catch (const Error& error) {
    journal().fail(error);
  }
}

void Stage::open() {
  try {
    const WarmUp warm_up;
    node_->open(*this);
    if (wiring_.join) {
      joiner_ = std::make_unique<Joiner>(*wiring_.join, *wiring_.inbox, *this, [this] {
        std::ranges::for_each(wiring_.dependent_sources, &Stage::close_input);
      });
    }
  } catch (...) {
    throw current_error(name());
  }
  if (!has_steps_) {
    own_step_ = journal().add_step(planned_.contract.name, name());
  }
  opened_ = true;
}

bool Stage::run() noexcept {
  bool has_failed = false;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Cancelled&) {
      return;
    } catch (...) {
      journal().fail(current_error(name()));
      has_failed = true;
    }
  };

  attempt([this] {
    // A host node's stage waits on the device's fences too.
    shared_.device->bind_thread();
    is_source() ? produce() : consume();
  });
  // Earlier stages stop when no reader is left; later ones finish what they have.
  for (Edge& edge : wiring_.inbox->edges()) {
    edge.cancel();
  }
  if (inlet_) {
    inlet_->cancel();
  }
  if (!has_failed) {
    attempt([this] { close_node(); });
  }
  attempt([this] { in_flight_.drain(); });
  received_.clear();
  batch_.clear();
  if (joiner_) {
    joiner_->clear();
  }
  outbox_.close();
  has_ended_ = true;
  return !has_failed;
}

void Stage::close_input() {
  if (inlet_) {
    inlet_->close();
  } else {
    input_closed_ = true;
  }
}

Stage::State Stage::state() const {
  State state{.has_ended = has_ended_,
              .is_source = is_source(),
              .has_work_in_flight = in_flight_.is_busy(),
              .is_starved = pools_.is_starved(),
              .holds_samples = joiner_ && joiner_->holds_samples(),
              .awaited = wiring_.inbox->awaited()};
  for (const Exit& exit : exits()) {
    state.blocked_on = exit.edge->is_blocking() ? exit.edge : state.blocked_on;
  }
  return state;
}

void Stage::produce() {
  while (!finished_ || !outbox_.is_empty()) {
    in_flight_.begin();
    begin_work(batch_size());
    if (input_closed_ || finished_) {
      finish();
    } else {
      const ProfilerRange range(*shared_.device, name());
      node_->process({}, *this);
    }
    pass_on(outbox_.samples());
  }
}

void Stage::consume() {
  while (receive()) {
    take_batch();
    const int frames = static_cast<int>(batch_.size());
    if (frames > 0) {
      process_batch();
    }
    if (!planned_.contract.makes_streams) {
      outbox_.announce(received_);
    }
    end_streams();
    received_.clear();
    pass_on(frames);
  }
}

bool Stage::receive() {
  // Waiting for room first gives the batch that much longer to fill.
  in_flight_.begin();
  if (joiner_) {
    return joiner_->take(received_);
  }
  Inbox::Wait wait;
  if (planned_.contract.prefers_full_batches) {
    wait.linger = shared_.options.batch_timeout;
  }
  return wiring_.inbox->take(received_, batch_size(), wait);
}

void Stage::take_batch() {
  const Fence* awaited = nullptr;
  for (Message& message : received_) {
    if (!message.is_sample()) {
      continue;
    }
    if (message.fence && message.fence.get() != awaited) {
      awaited = message.fence.get();
      queue_->wait(*awaited);
    }
    check_arriving(message.sample, planned_, queue_->device().is_asynchronous());
    in_flight_.hold_input(message.sample);
    batch_.push_back(std::move(message.sample));
    if (outbox_.announces()) {
      message.sample = SampleInternals::envelope(batch_.back());
    }
  }
}

void Stage::process_batch() {
  std::optional<WarmUp> warm_up(std::in_place);
  if (!announce_changes()) {
    warm_up.reset();
  }
  begin_work(batch_.size());
  const ProfilerRange range(*shared_.device, name());
  node_->process(batch_, *this);
  batch_.clear();
}

Stage::Form Stage::Form::of(const Sample& sample) {
  constexpr std::uint64_t kMixer = 0x9E3779B97F4A7C15;
  Form form{sample.size(), sample.image().size()};
  for (const NamedTensor& item : SampleInternals::tensors(sample)) {
    for (const std::int64_t extent : item.tensor.shape()) {
      form.tensor_shapes = (form.tensor_shapes + extent + 1) * kMixer;
    }
  }
  return form;
}

bool Stage::announce_changes() {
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
    if (wiring_.is_last) {
      journal().add_warm_up();
    }
  }
  return any;
}

void Stage::end_streams() {
  for (Message& message : received_) {
    if (message.kind != Message::Kind::StreamEnd) {
      continue;
    }
    if (const int stream = message.sample.stream(); stream < std::ssize(forms_) && forms_[stream]) {
      node_->stream_ended(stream, *this);
    }
    if (!planned_.contract.makes_streams) {
      outbox_.add(std::move(message));
    }
  }
}

void Stage::begin_work(std::size_t frames) {
  current_pools().begin_call(frames);
  if (own_step_) {
    in_flight_.mark(*own_step_);
  }
}

void Stage::pass_on(int frames) {
  if (!outbox_.send(in_flight_.end(frames))) {
    throw Cancelled();
  }
}

void Stage::close_node() {
  in_flight_.begin();
  node_->close(*this);
  if (planned_.contract.makes_streams) {
    end_own_streams();
  }
  pass_on(0);
}

void Stage::emit(Sample sample) {
  if (!opened_) {
    throw Error("misconfig.node", fmt::format("'{}' emitted a sample in open", name()),
                "emit from process");
  }
  check_emitted(sample, planned_);
  if (auto& entered_at = SampleInternals::entered_at(sample);
      entered_at.time_since_epoch().count() == 0) {
    entered_at = std::chrono::steady_clock::now();
  }
  in_flight_.hold_output(sample);
  outbox_.add({.sample = std::move(sample)});
}

std::vector<std::shared_ptr<const Stream>> Stage::streams() const {
  std::vector<std::shared_ptr<const Stream>> streams = journal().streams();
  std::erase_if(streams,
                [&](const auto& stream) { return !planned_.reaching.contains(stream->node); });
  return streams;
}

std::shared_ptr<const Stream> Stage::add_stream(Stream stream) {
  require_source("added");
  stream.node = name();
  stream.index = streams_added_++;
  stream.name = stream.name.empty() ? stream.source : stream.name;
  if (is_source()) {
    journal().expect_frames(stream.expected_frames);
  }
  auto added = journal().add_stream(std::move(stream));
  open_streams_.emplace(added->id, added);
  return added;
}

void Stage::end_stream(int stream) {
  require_source("ended");
  if (const auto ended = open_streams_.extract(stream)) {
    outbox_.add({Message::Kind::StreamEnd, Sample(ended.mapped(), 0, 0, {})});
  }
}

void Stage::finish() {
  require_source("finished");
  end_own_streams();
  finished_ = true;
}

void Stage::end_own_streams() {
  while (!open_streams_.empty()) {
    end_stream(open_streams_.begin()->first);
  }
}

int Stage::await_demand() {
  const auto end = std::chrono::steady_clock::now() + kSourcePatience;
  int demand = batch_size();
  for (const Exit& exit : exits()) {
    demand = std::min(demand, exit.edge->await_fewer_than(batch_size(), end));
  }
  return demand;
}

void Stage::require_source(const char* action) const {
  if (!is_source() && !planned_.contract.makes_streams) {
    throw Error("misconfig.node", fmt::format("'{}' {} a stream, but is no source", name(), action),
                "give its Contract the role Source");
  }
}

int Stage::add_step(std::string step) {
  has_steps_ = true;
  return journal().add_step(std::move(step), name());
}

Inlet& Stage::add_inlet(const nodes::Input& options) {
  inlet_ = std::make_unique<Inlet>(streams(), options, shared_.options, journal());
  return *inlet_;
}

Buffer Stage::acquire(std::size_t size, int pool) {
  Buffer buffer = current_pools().acquire(size, pool);
  if (opened_) {
    // It may be scratch memory, which no sample keeps alive until the device is done.
    in_flight_.hold_scratch(buffer);
  }
  return buffer;
}

BufferPool& Stage::add_result_pool(Purpose purpose) {
  return current_pools().add_for_results(purpose);
}

BufferPool& Stage::add_pool(Purpose purpose, BufferPool::Count count) {
  return current_pools().add(purpose, count);
}

StagePools& Stage::current_pools() {
  pools_.set_streams(static_cast<int>(journal().stream_count()));
  return pools_;
}

}  // namespace zerohop
