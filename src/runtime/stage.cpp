#include "runtime/stage.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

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

void Stage::produce() {
  while (!open_streams_.empty()) {
    in_flight_.begin();
    begin_own_step();
    if (input_closed_) {
      while (!open_streams_.empty()) {
        end_stream(open_streams_.front());
      }
    } else {
      node_->process({}, *this);
    }
    const auto is_sample = [](const Message& message) { return !message.ended_stream; };
    pass_on(static_cast<int>(std::ranges::count_if(outbox_, is_sample)));
  }
}

void Stage::consume() {
  const Edge::Wait wait{.linger = contract_.prefers_full_batches ? config_.batch_timeout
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
    in_flight_.hold_input(message.sample);
    batch_.push_back(std::move(message.sample));
  }
}

void Stage::process_batch() {
  std::optional<WarmUp> warm_up(std::in_place);
  if (!announce_changes()) {
    warm_up.reset();
  }
  begin_own_step();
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

void Stage::begin_own_step() {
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

int Stage::add_step(std::string name) {
  has_steps_ = true;
  return journal_.add_step(std::move(name));
}

void Stage::require_source(const char* action) const {
  if (contract_.role != Role::Source) {
    throw Error("misconfig.node",
                fmt::format("'{}' {} a stream, but is no source", contract_.name, action),
                "give its Contract the role Source");
  }
}

}  // namespace zerohop
