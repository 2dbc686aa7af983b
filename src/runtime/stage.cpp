#include "runtime/stage.hpp"

#include <algorithm>
#include <utility>

#include "runtime/plan.hpp"

namespace zerohop {
namespace {

thread_local const RunShared* own_run = nullptr;

/// Each reader may have a fence for each sample on its edge and in its hands.
int fences_held_by(std::size_t readers, int batch) {
  return static_cast<int>(readers) * (edge_capacity(batch) + batch);
}

}  // namespace

Stage::Stage(FlowNode planned, Wiring wiring, const RunShared& shared)
    : planned_(std::move(planned)),
      wiring_(std::move(wiring)),
      shared_(shared),
      own_streams_(planned_, shared),
      collected_(1 + planned_.twins.size()),
      fences_(collected_.size()),
      outbox_(std::move(wiring_.outbox)) {
  const bool is_on_device = planned_.contract.place == Place::Device;
  const bool has_twins = !planned_.twins.empty();
  const int count = has_twins || (is_on_device && is_source()) ? shared.lanes() : 1;
  Lane::Config config{.batch_size = has_twins ? shared.device_batch : shared.batch_size(),
                      .kept = wiring_.kept,
                      .fences_downstream = fences_held_by(exits().size(), shared.batch_size()),
                      .is_last = wiring_.is_last};
  lanes_.emplace_back(*this, is_on_device ? *shared.devices.front() : *shared.host,
                      std::move(planned_.node), config);
  for (config.number = 1; config.number < count; ++config.number) {
    lanes_.emplace_back(*this, *shared.devices[config.number],
                        has_twins ? std::move(planned_.twins[config.number - 1]) : nullptr, config);
  }
  if (has_twins) {
    workers_.emplace(count);
  }
  received_.reserve(edge_capacity(shared.batch_size()));
  received_lanes_.reserve(received_.capacity());
}

Stage::~Stage() {
  joiner_.reset();
  // A source's node, which is in the first, uses the others.
  while (!lanes_.empty()) {
    lanes_.pop_front();
  }
}

bool Stage::is_thread_of(const RunShared& run) {
  return own_run == &run;
}

template <class Work>
void Stage::in_each_lane(const Work& work) {
  if (!workers_) {
    work(lanes_.front());
    return;
  }
  workers_->for_each(workers_->size(), [&](int number, int /*worker*/) {
    own_run = &shared_;
    shared_.devices[number]->bind_thread();
    work(lanes_[number]);
  });
}

void Stage::open() {
  try {
    const WarmUp warm_up;
    own_streams_.open();
    // One after the other, so that the first one's tuning serves the rest.
    for (Lane& lane : lanes_) {
      if (lane.node() != nullptr) {
        lane.open();
      }
    }
    if (wiring_.join) {
      joiner_ = std::make_unique<Joiner>(*wiring_.join, *wiring_.inbox, lanes_.front(), [this] {
        std::ranges::for_each(wiring_.dependent_sources, &Stage::close_input);
      });
    }
  } catch (...) {
    throw current_error(name());
  }
}

bool Stage::run() noexcept {
  own_run = &shared_;
  bool has_failed = false;
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const Cancelled&) {
      return;
    } catch (...) {
      shared_.journal->fail(current_error(name()));
      has_failed = true;
    }
  };

  attempt([this] {
    // A host node's stage waits on the device's fences too.
    shared_.devices.front()->bind_thread();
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
    attempt([this] { close_nodes(); });
  }
  attempt([this] { in_each_lane([](Lane& lane) { lane.drain(); }); });
  received_.clear();
  std::ranges::fill(fences_, nullptr);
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

Inlet& Stage::add_inlet(const nodes::Input& options) {
  const Memory memory = lanes_.front().queue().device().memory_for(Purpose::Device);
  inlet_ = std::make_unique<Inlet>(lanes_.front().streams(), options, memory, shared_.options,
                                   *shared_.journal);
  return *inlet_;
}

std::vector<StageContext*> Stage::lanes_in_turn() {
  std::vector<StageContext*> lanes(lanes_.size());
  for (std::size_t turn = 0; turn < lanes.size(); ++turn) {
    lanes[turn] = &lanes_[(own_streams_.first_lane() + turn) % lanes.size()];
  }
  return lanes;
}

Stage::State Stage::state() const {
  State state{.has_ended = has_ended_,
              .is_source = is_source(),
              .has_work_in_flight = std::ranges::any_of(lanes_, &Lane::is_busy),
              .is_starved = std::ranges::any_of(lanes_, &Lane::is_starved),
              .holds_samples = joiner_ && joiner_->holds_samples(),
              .awaited = wiring_.inbox->awaited()};
  for (const Exit& exit : exits()) {
    state.blocked_on = exit.edge->is_blocking() ? exit.edge : state.blocked_on;
  }
  return state;
}

void Stage::produce() {
  Lane& lane = lanes_.front();
  while (!own_streams_.is_finished() || !lane.emitted().empty()) {
    lane.begin();
    if (input_closed_ || own_streams_.is_finished()) {
      lane.finish();
    } else {
      lane.produce();
    }
    pass_on();
  }
}

void Stage::consume() {
  while (receive()) {
    in_each_lane([this](Lane& lane) {
      take_batch(lane);
      lane.process();
    });
    collect_in_order();
    if (!planned_.contract.makes_streams) {
      outbox_.announce(received_);
    }
    end_streams();
    received_.clear();
    pass_on();
  }
}

bool Stage::receive() {
  // Waiting for room first gives the batch that much longer to fill.
  std::ranges::for_each(lanes_, &Lane::begin);
  Inbox::Wait wait;
  if (planned_.contract.prefers_full_batches) {
    wait.linger = shared_.options.batch_timeout;
  }
  const Quota quota(lanes_.front().batch_size(), lanes_.size());
  const bool has_more =
      joiner_ ? joiner_->take(received_) : wiring_.inbox->take(received_, quota, wait);
  received_lanes_.clear();
  for (const Message& message : received_) {
    received_lanes_.push_back(message.lane_among(lanes_.size()));
  }
  return has_more;
}

void Stage::take_batch(Lane& lane) {
  const bool keeps_envelopes = outbox_.announces() || is_spread();
  for (std::size_t index = 0; index < received_.size(); ++index) {
    if (Message& message = received_[index];
        &lanes_[received_lanes_[index]] == &lane && message.is_sample()) {
      Sample envelope = keeps_envelopes ? SampleInternals::envelope(message.sample) : Sample();
      lane.take(message);
      message.sample = std::move(envelope);
    }
  }
}

// Each lane's own order holds, and so each stream's does.
void Stage::collect_in_order() {
  for (std::size_t index = 0; is_spread() && index < received_.size(); ++index) {
    const Sample& given = received_[index].sample;
    std::vector<Message>& emitted = lanes_[received_lanes_[index]].emitted();
    for (std::size_t& next = collected_[received_lanes_[index]];
         next < emitted.size() && emitted[next].sample.stream() == given.stream() &&
         emitted[next].sample.frame() <= given.frame();
         ++next) {
      outbox_.add(std::move(emitted[next]));
    }
  }
  for (std::size_t number = 0; number < collected_.size(); ++number) {
    collect(number);
  }
}

void Stage::collect(std::size_t lane) {
  std::vector<Message>& emitted = lanes_[lane].emitted();
  for (Message& message : std::span(emitted).subspan(std::exchange(collected_[lane], 0))) {
    outbox_.add(std::move(message));
  }
  emitted.clear();
}

void Stage::end_streams() {
  for (std::size_t index = 0; index < received_.size(); ++index) {
    Message& message = received_[index];
    if (message.kind != Message::Kind::StreamEnd) {
      continue;
    }
    Lane& lane = lanes_[received_lanes_[index]];
    lane.queue().device().bind_thread();
    lane.end_stream_of_input(message.sample.stream());
    collect(received_lanes_[index]);
    if (!planned_.contract.makes_streams) {
      outbox_.add(std::move(message));
    }
  }
}

void Stage::pass_on() {
  for (std::size_t number = 0; number < fences_.size(); ++number) {
    collect(number);
    if (is_spread()) {
      shared_.devices[number]->bind_thread();
    }
    fences_[number] = lanes_[number].end();
  }
  const bool is_read = outbox_.send(fences_);
  std::ranges::fill(fences_, nullptr);
  if (!is_read) {
    throw Cancelled();
  }
}

void Stage::close_nodes() {
  in_each_lane([](Lane& lane) {
    lane.begin();
    lane.close();
  });
  if (planned_.contract.makes_streams) {
    own_streams_.end_all(lanes_.front().emitted());
  }
  pass_on();
}

}  // namespace zerohop
