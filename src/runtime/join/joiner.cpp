#include "runtime/join/joiner.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace zerohop {
namespace {

/// How much further than its share an input may be read, in search of a sample that it lacks.
constexpr std::size_t kMostAhead = 4096;

std::unique_ptr<JoinRule> make_rule(const JoinSetting& setting, StageContext& stage) {
  if (setting.options.by == nodes::JoinBy::RoundRobin) {
    return make_round_robin(setting);
  }
  if (setting.options.by == nodes::JoinBy::Latest) {
    return make_latest(setting, stage.journal());
  }
  return make_pairing(setting, stage);
}

}  // namespace

Joiner::Joiner(const JoinSetting& setting, Inbox& inbox, StageContext& stage,
               std::function<void()> on_done)
    : inbox_(inbox),
      stage_(stage),
      kept_upstream_(setting.kept_upstream),
      on_done_(std::move(on_done)),
      rule_(make_rule(setting, stage)),
      requests_(setting.sources.size()) {
  for (Inbox::Request& request : requests_) {
    request.taken.reserve(stage.batch_size());
  }
}

bool Joiner::take(std::vector<Message>& into) {
  while (true) {
    rule_->advance(into, stage_.batch_size());
    if (!into.empty()) {
      return true;
    }
    if (rule_->is_done() && on_done_) {
      std::exchange(on_done_, nullptr)();
    }
    if (!make_requests()) {
      return false;
    }
    inbox_.take(requests_);
    for (int port = 0; port < std::ssize(requests_); ++port) {
      accept(port);
    }
  }
}

void Joiner::clear() {
  rule_.reset();
  requests_.clear();
  holds_samples_ = false;
}

// The input that the rule lacks is always read. The others are read ahead a little, and by as much
// as nodes on the way may hold frames back, so that what feeds them all is never blocked.
bool Joiner::make_requests() {
  const std::size_t batch = stage_.batch_size();
  const std::size_t ahead = batch + (1 + kept_upstream_) * stage_.journal().stream_count();
  bool is_any_open = false;
  std::size_t held_in_all = 0;
  for (int port = 0; port < std::ssize(requests_); ++port) {
    Inbox::Request& request = requests_[port];
    const std::size_t held = rule_->held(port);
    if (held > ahead + kMostAhead) {
      throw Error("runtime.stalled",
                  fmt::format("'{}' holds {} frames from '{}' that its other inputs do not match",
                              stage_.name(), held, inbox_.edges()[port].config().from),
                  "feed its inputs' streams at matching rates");
    }
    request.is_awaited = !request.is_finished && rule_->awaits(port);
    request.room = request.is_awaited ? batch : std::min(batch, ahead - std::min(held, ahead));
    request.room = request.is_finished ? 0 : request.room;
    is_any_open |= !request.is_finished;
    held_in_all += held;
  }
  holds_samples_ = held_in_all > 0;
  return is_any_open;
}

void Joiner::accept(int port) {
  Inbox::Request& request = requests_[port];
  const Fence* awaited = nullptr;
  for (const Message& message : request.taken) {
    if (message.fence && message.fence.get() != awaited) {
      awaited = message.fence.get();
      stage_.queue().wait(*awaited);
    }
  }
  // Fences are few, so none may wait here with its sample.
  for (Message& message : request.taken) {
    message.fence = nullptr;
    rule_->accept(port, std::move(message));
  }
  request.taken.clear();
  if (request.is_finished) {
    rule_->finish(port);
  }
}

}  // namespace zerohop
