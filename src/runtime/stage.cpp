#include "runtime/stage.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/object_list.hpp"
#include "core/sample_internals.hpp"

namespace zerohop {

Stage::Stage(PlannedNode planned, DeviceContext& device, Journal& journal, const Config& config)
    : contract_(std::move(planned.contract)),
      facts_(planned.facts),
      config_(config),
      journal_(journal),
      // Short steps go ahead of the network, so that the buffers they hold come back soon.
      queue_(device.make_queue(contract_.prefers_full_batches ? Priority::Normal : Priority::High)),
      node_(std::move(planned.node)),
      in_flight_(*queue_, journal,
                 {.batch_size = config.batch_size,
                  .fences_downstream = config.edge_capacity + config.batch_size,
                  .is_last = config.is_last}) {
  inbox_.reserve(config.batch_size);
  batch_.reserve(config.batch_size);
  outbox_.reserve(2 * config.batch_size);
}

Stage::~Stage() {
  // A node that opened and never ran may have work enqueued on memory that it is about to free.
  try {
    queue_->device().bind_thread();
    queue_->synchronize();
  } catch (const Error& error) {
    journal_.fail(error);
  }
}

void Stage::open() {
  try {
    const WarmUp warm_up;
    node_->open(*this);
  } catch (...) {
    throw current_error(contract_.name);
  }
  if (!has_steps_) {
    own_step_ = journal_.add_step(contract_.name);
  }
  opened_ = true;
}

void Stage::run() noexcept {
  const auto survives = [this](const auto& work) {
    try {
      work();
    } catch (const Cancelled&) {
      return true;
    } catch (...) {
      journal_.fail(current_error(contract_.name));
      return false;
    }
    return true;
  };

  const bool healthy = survives([this] {
    queue_->device().bind_thread();
    config_.input == nullptr ? produce() : consume();
  });
  // Earlier stages stop when their next push fails; later ones finish what they have.
  if (config_.input != nullptr) {
    config_.input->cancel();
  }
  if (inlet_) {
    inlet_->close();
  }
  if (healthy) {
    survives([this] { close_node(); });
  }
  survives([this] { in_flight_.drain(); });
  inbox_.clear();
  batch_.clear();
  outbox_.clear();
  if (config_.output != nullptr) {
    config_.output->close();
  }
}

void Stage::close_input() {
  if (inlet_) {
    inlet_->close();
  } else {
    input_closed_ = true;
  }
}

void Stage::produce() {
  while (!finished_ || !outbox_.empty()) {
    in_flight_.begin();
    begin_work(config_.batch_size);
    if (input_closed_ || finished_) {
      finish();
    } else {
      node_->process({}, *this);
    }
    const auto is_sample = [](const Message& message) { return !message.ended_stream; };
    pass_on(static_cast<int>(std::ranges::count_if(outbox_, is_sample)));
  }
}

void Stage::consume() {
  const Edge::Wait wait{.linger = contract_.prefers_full_batches ? config_.options.batch_timeout
                                                                 : std::chrono::nanoseconds()};
  while (true) {
    // Waiting for room first gives the batch that much longer to fill.
    in_flight_.begin();
    if (!config_.input->pop(inbox_, config_.batch_size, wait)) {
      return;
    }
    take_batch();
    const int frames = static_cast<int>(batch_.size());
    if (frames > 0) {
      process_batch();
    }
    for (const Message& message : inbox_) {
      if (const std::optional<int> stream = message.ended_stream) {
        if (*stream < std::ssize(sizes_) && sizes_[*stream]) {
          node_->stream_ended(*stream, *this);
        }
        outbox_.push_back({.ended_stream = stream});
      }
    }
    inbox_.clear();
    pass_on(frames);
  }
}

void Stage::take_batch() {
  const Fence* awaited = nullptr;
  for (Message& message : inbox_) {
    if (message.ended_stream) {
      continue;
    }
    if (message.fence && message.fence.get() != awaited) {
      awaited = message.fence.get();
      queue_->wait(*awaited);
    }
    check_input(message.sample);
    in_flight_.hold_input(message.sample);
    batch_.push_back(std::move(message.sample));
  }
}

// The plan rests on earlier nodes' contracts. A broken one must not reach a kernel.
void Stage::check_input(const Sample& sample) const {
  if (contract_.place != Place::Device) {
    return;
  }
  const bool reads_objects = contract_.needs_objects != Need::No;
  const Buffer& objects = SampleInternals::objects(sample);
  if (reads_objects && objects.size() > ObjectList::bytes_for(facts_.max_objects)) {
    throw Error("misconfig.sample",
                fmt::format("a frame has {} objects, and its node promised at most {}",
                            ObjectList::in(objects).capacity, facts_.max_objects),
                "raise max_objects in that node's Contract");
  }
  const auto is_stranded = [](const Buffer& data) { return data && data.memory() == Memory::Host; };
  if (queue_->device().is_asynchronous() && !facts_.is_transfer &&
      ((reads_objects && is_stranded(objects)) ||
       (contract_.needs_image != Need::No && is_stranded(sample.image().buffer())))) {
    throw Error("misconfig.sample",
                fmt::format("'{}' runs on the GPU, and was given host memory", contract_.name),
                "give the node that set it Place::Host, and gives_image or gives_objects");
  }
}

void Stage::process_batch() {
  std::optional<WarmUp> warm_up(std::in_place);
  if (!announce_changes()) {
    warm_up.reset();
  }
  begin_work(batch_.size());
  node_->process(batch_, *this);
  batch_.clear();
}

bool Stage::announce_changes() {
  bool any = false;
  for (const Sample& sample : batch_) {
    if (sample.stream() >= std::ssize(sizes_)) {
      sizes_.resize(sample.stream() + 1);
    }
    const std::optional<Size> before = std::exchange(sizes_[sample.stream()], sample.size());
    if (before == sample.size()) {
      continue;
    }
    any = true;
    before ? node_->stream_changed(sample, *this) : node_->stream_started(sample, *this);
    if (config_.is_last) {
      journal_.add_warm_up();
    }
  }
  return any;
}

void Stage::begin_work(std::size_t frames) {
  for (const auto& pool : result_pools_) {
    pool->await(frames);
  }
  if (own_step_) {
    in_flight_.mark(*own_step_);
  }
}

void Stage::pass_on(int frames) {
  const std::shared_ptr<const Fence> fence = in_flight_.end(frames);
  for (Message& message : outbox_) {
    message.fence = fence;
  }
  const bool taken = config_.output == nullptr || config_.output->push(outbox_);
  outbox_.clear();
  if (!taken) {
    throw Cancelled();
  }
}

void Stage::close_node() {
  in_flight_.begin();
  node_->close(*this);
  pass_on(0);
}

void Stage::emit(Sample sample) {
  if (!opened_) {
    throw Error("misconfig.node", fmt::format("'{}' emitted a sample in open", contract_.name),
                "emit from process");
  }
  // Throws for a sample without a stream, while the node that made it can still be blamed.
  sample.stream_info();
  if (auto& entered_at = SampleInternals::entered_at(sample);
      entered_at.time_since_epoch().count() == 0) {
    entered_at = std::chrono::steady_clock::now();
  }
  in_flight_.hold_output(sample);
  if (facts_.releases_image) {
    sample.set_image({});
  }
  if (facts_.releases_objects) {
    SampleInternals::objects(sample) = {};
  }
  outbox_.push_back({.sample = std::move(sample)});
}

std::shared_ptr<const Stream> Stage::add_stream(Stream stream) {
  require_source("added");
  auto added = journal_.add_stream(std::move(stream));
  open_streams_.push_back(added->id);
  return added;
}

void Stage::end_stream(int stream) {
  require_source("ended");
  if (std::erase(open_streams_, stream) > 0) {
    outbox_.push_back({.ended_stream = stream});
  }
}

void Stage::finish() {
  require_source("finished");
  for (const int stream : std::exchange(open_streams_, {})) {
    outbox_.push_back({.ended_stream = stream});
  }
  finished_ = true;
}

int Stage::add_step(std::string name) {
  has_steps_ = true;
  return journal_.add_step(std::move(name));
}

Inlet& Stage::add_inlet(Size max_size) {
  inlet_ = std::make_unique<Inlet>(streams(), max_size, config_.options, journal_);
  return *inlet_;
}

BufferPool& Stage::add_result_pool(Purpose purpose) {
  // A batch must be filled before any buffer returns; the rest let later stages work meanwhile.
  const BufferPool::Count count{.least = batch_size(), .wanted = 4 * batch_size()};
  return *result_pools_.emplace_back(
      std::make_unique<BufferPool>(queue_->device(), purpose, count));
}

void Stage::require_source(const char* action) const {
  if (contract_.role != Role::Source) {
    throw Error("misconfig.node",
                fmt::format("'{}' {} a stream, but is no source", contract_.name, action),
                "give its Contract the role Source");
  }
}

}  // namespace zerohop
