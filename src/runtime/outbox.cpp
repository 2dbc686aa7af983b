#include "runtime/outbox.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include <fmt/format.h>

namespace zerohop {
namespace {

void release(Sample& sample, const Exit& exit) {
  if (!exit.carries_image) {
    sample.set_image({});
  }
  if (!exit.carries_objects) {
    SampleInternals::objects(sample) = {};
    SampleInternals::details(sample) = {};
  }
  if (!exit.carries_packet) {
    sample.set_packet({});
  }
  for (const std::string& name : exit.released_tensors) {
    if (sample.tensor(name)) {
      sample.set_tensor(name, {});
    }
  }
}

}  // namespace

Outbox::Outbox(Config config) : config_(std::move(config)) {
  messages_.reserve(3 * config_.batch_size);
  if (config_.announces || config_.exits.size() > 1) {
    scratch_.reserve(3 * config_.batch_size);
  }
}

void Outbox::announce(std::span<const Message> given) {
  if (config_.announces) {
    config_.may_emit_later ? announce_when_caught_up(given) : announce_in_order(given);
  }
}

// Every branch then brings the same frames in the same order, each as samples or as a skip.
void Outbox::announce_in_order(std::span<const Message> given) {
  for (const Message& emitted : messages_) {
    if (emitted.sample.frame() <= lag_of(emitted.sample).given) {
      throw Error("misconfig.node",
                  fmt::format("frame {} was emitted in a later call than it was given in",
                              emitted.sample.frame()),
                  "set emits_later in the node's Contract");
    }
  }
  scratch_.swap(messages_);
  for (auto input = given.begin(); input != given.end(); ++input) {
    const auto next = std::next(input);
    if (input->kind == Message::Kind::StreamEnd ||
        (next != given.end() && next->kind != Message::Kind::StreamEnd &&
         is_same_frame(input->sample, next->sample))) {
      continue;
    }
    const std::size_t before = messages_.size();
    for (Message& emitted : scratch_) {
      if (emitted.is_sample() && emitted.sample.stream() == input->sample.stream() &&
          emitted.sample.frame() <= input->sample.frame()) {
        messages_.push_back(std::exchange(emitted, {Message::Kind::Skip}));
      }
    }
    if (messages_.size() == before || !is_same_frame(messages_.back().sample, input->sample)) {
      messages_.push_back(Message::skip(input->sample));
    }
    messages_.back().continues = input->continues;
    lag_of(input->sample).given = input->sample.frame() - (input->continues ? 1 : 0);
  }
  // Samples of the node's own making.
  for (Message& emitted : scratch_) {
    if (emitted.is_sample()) {
      messages_.push_back(std::move(emitted));
    }
  }
  scratch_.clear();
}

void Outbox::announce_when_caught_up(std::span<const Message> given) {
  for (const Message& emitted : messages_) {
    lag_of(emitted.sample).emitted = emitted.sample.frame();
  }
  for (const Message& input : given) {
    Lag& lag = lag_of(input.sample);
    if (input.is_sample()) {
      lag.given = input.sample.frame();
    } else if (input.kind == Message::Kind::Skip && lag.emitted >= lag.given &&
               lag.emitted < input.sample.frame()) {
      messages_.push_back(input);
    }
  }
}

Outbox::Lag& Outbox::lag_of(const Sample& sample) {
  lags_.resize(std::max<std::size_t>(lags_.size(), sample.stream() + 1));
  return lags_[sample.stream()];
}

bool Outbox::send(std::span<const std::shared_ptr<const Fence>> fences) {
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    Message& message = messages_[index];
    if (message.is_sample()) {
      message.fence = fences[message.lane_among(fences.size())];
      message.continues |= config_.announces && index + 1 < messages_.size() &&
                           messages_[index + 1].is_sample() &&
                           is_same_frame(message.sample, messages_[index + 1].sample);
    }
  }
  // A batch at a time to each reader in turn, or a join could wait on one while another is full.
  const std::size_t most = config_.exits.size() > 1 ? config_.batch_size : messages_.size();
  std::span<Message> rest = messages_;
  bool is_read = false;
  do {
    const std::size_t count = std::min(rest.size(), most);
    is_read = send_part(rest.first(count));
    rest = rest.subspan(count);
  } while (is_read && !rest.empty());
  messages_.clear();
  return is_read;
}

bool Outbox::send_part(std::span<Message> part) {
  bool is_read = config_.exits.empty();
  for (const Exit& exit : config_.exits) {
    std::span<Message> sent = part;
    if (&exit != &config_.exits.back()) {
      scratch_.assign(part.begin(), part.end());
      sent = scratch_;
    }
    if (exit.is_for_results) {
      sent = sent.first(sent.size() -
                        std::ranges::remove_if(sent, std::not_fn(&Message::is_sample)).size());
    }
    for (Message& message : sent) {
      release(message.sample, exit);
    }
    is_read |= exit.edge->push(sent);
    scratch_.clear();
  }
  return is_read;
}

void Outbox::close() {
  messages_.clear();
  for (const Exit& exit : config_.exits) {
    exit.edge->close();
  }
}

}  // namespace zerohop
