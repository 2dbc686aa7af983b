#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "runtime/graph_internals.hpp"
#include "runtime/join/merger.hpp"

namespace zerohop {
namespace {

constexpr double kForEver = std::numeric_limits<double>::infinity();
/// Times that differ by less are equal.
constexpr double kInstant = 1e-6;

/// One stream of an input other than the first. Its keys are frame numbers or times.
struct Lane {
  /// Oldest first.
  Messages candidates;
  /// Of its last sample.
  std::int64_t frame = -1;
  /// Nothing more comes at this key or before it.
  double reached = -kForEver;
  /// The first input asks for nothing before this key.
  double asked = -kForEver;
};

struct Partner {
  /// It brings the first input's own streams, and not those of another source.
  bool shares_streams = false;
  bool is_finished = false;
  std::size_t held = 0;
  std::deque<Lane> lanes;

  Lane& lane_for(const Stream& stream) {
    const std::size_t lane = shares_streams ? stream.id : stream.index;
    lanes.resize(std::max(lanes.size(), lane + 1));
    return lanes[lane];
  }
};

void require_equal_counts(const JoinSetting& setting, const StageContext& stage) {
  const auto streams = stage.journal().streams();
  const auto count_at = [&](std::size_t port) {
    return std::ranges::count_if(
        streams, [&](const auto& stream) { return setting.sources[port].contains(stream->node); });
  };
  for (std::size_t port = 1; port < setting.sources.size(); ++port) {
    if (count_at(0) > 0 && count_at(port) > 0 && count_at(port) != count_at(0)) {
      throw bad_graph(fmt::format("'{}' cannot pair {} streams with {}", stage.name(), count_at(0),
                                  count_at(port)),
                      "give each source as many streams as the first has")
          .with_values(std::to_string(count_at(port)), std::to_string(count_at(0)));
    }
  }
}

/// Gives each sample of the first input the newest of each other input that is not later. By frame,
/// that must be the same frame.
class Pairing final : public JoinRule {
 public:
  Pairing(const JoinSetting& setting, StageContext& stage)
      : by_time_(setting.options.by == nodes::JoinBy::Time),
        max_age_(by_time_ ? setting.options.max_age : 0),
        journal_(stage.journal()),
        merger_(setting, stage),
        partners_(setting.sources.size() - 1),
        parts_(setting.sources.size()) {
    require_equal_counts(setting, stage);
    for (std::size_t index = 0; index < partners_.size(); ++index) {
      partners_[index].shares_streams = setting.sources[index + 1] == setting.sources[0];
    }
  }

  void accept(int port, Message message) override {
    if (port == 0) {
      waiting_.push_back(std::move(message));
      return;
    }
    if (is_done()) {
      return;
    }
    Partner& partner = partners_[port - 1];
    Lane& lane = partner.lane_for(message.sample.stream_info());
    if (const std::int64_t frame = message.sample.frame();
        message.is_sample() && std::exchange(lane.frame, frame) == frame) {
      throw Error(
          "misconfig.sample",
          fmt::format("input {} of a join has several samples for frame {}, so none is the partner",
                      port + 1, lane.frame),
          "make it the join's first input, or put the branches one after the other");
    }
    if (message.is_sample() || !message.continues) {
      lane.reached = key_of(message);
    }
    if (message.is_sample()) {
      lane.candidates.push_back(std::move(message));
      ++partner.held;
      trim(partner, lane);
    }
  }

  void finish(int port) override {
    (port == 0 ? is_first_finished_ : partners_[port - 1].is_finished) = true;
  }

  void advance(std::vector<Message>& out, std::size_t most) override {
    awaited_ = 0;
    for (; !waiting_.empty() && most > 0; waiting_.pop_front()) {
      Message& next = waiting_.front();
      ask_for(next.sample.stream_info(), key_of(next));
      if (next.is_sample()) {
        if (!is_settled(next)) {
          return;
        }
        pair(next);
        most -= next.is_sample() ? 1 : 0;
      }
      out.push_back(std::move(next));
    }
    if (is_done()) {
      for (Partner& partner : partners_) {
        partner.lanes.clear();
        partner.held = 0;
      }
    }
  }

  bool awaits(int port) const override { return port == awaited_ || is_done(); }
  std::size_t held(int port) const override {
    return port == 0 ? waiting_.size() : partners_[port - 1].held;
  }
  bool is_done() const override { return is_first_finished_ && waiting_.empty(); }

 private:
  double key_of(const Message& message) const {
    if (message.kind == Message::Kind::StreamEnd) {
      return kForEver;
    }
    return by_time_ ? message.sample.time() : static_cast<double>(message.sample.frame());
  }

  /// Lets go of the candidates that are too old, or that a newer one has replaced.
  void trim(Partner& partner, Lane& lane) const {
    Messages& candidates = lane.candidates;
    const auto is_of_no_use = [&] {
      return key_of(candidates.front()) < lane.asked - max_age_ - kInstant ||
             (candidates.size() > 1 && key_of(*++candidates.begin()) <= lane.asked + kInstant);
    };
    for (; !candidates.empty() && is_of_no_use(); --partner.held) {
      candidates.pop_front();
    }
  }

  void ask_for(const Stream& stream, double key) {
    for (Partner& partner : partners_) {
      Lane& lane = partner.lane_for(stream);
      lane.asked = key;
      trim(partner, lane);
    }
  }

  bool is_settled(const Message& next) {
    const auto lagging = std::ranges::find_if(partners_, [&](Partner& partner) {
      return !partner.is_finished &&
             partner.lane_for(next.sample.stream_info()).reached < key_of(next) - kInstant;
    });
    awaited_ = lagging == partners_.end() ? 0 : 1 + static_cast<int>(lagging - partners_.begin());
    return awaited_ == 0;
  }

  /// Changes `next` into the merged sample, or into a skip.
  void pair(Message& next) {
    parts_.front() = &next.sample;
    for (std::size_t index = 0; index < partners_.size(); ++index) {
      const Messages& candidates = partners_[index].lane_for(next.sample.stream_info()).candidates;
      if (candidates.empty() || key_of(candidates.front()) > key_of(next) + kInstant) {
        journal_.add_dropped(1);
        next = Message::skip(next.sample, next.continues);
        return;
      }
      parts_[index + 1] = &candidates.front().sample;
    }
    merger_.merge(next.sample, parts_);
  }

  bool by_time_;
  double max_age_;
  Journal& journal_;
  Merger merger_;
  /// From the first input.
  Messages waiting_;
  bool is_first_finished_ = false;
  std::deque<Partner> partners_;
  std::vector<const Sample*> parts_;
  int awaited_ = 0;
};

}  // namespace

std::unique_ptr<JoinRule> make_pairing(const JoinSetting& setting, StageContext& stage) {
  return std::make_unique<Pairing>(setting, stage);
}

}  // namespace zerohop
