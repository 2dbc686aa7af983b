#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

#include "runtime/join/rule.hpp"

namespace zerohop {

/// How far each input of a join has brought each stream. Several inputs may bring the same one.
class Progress {
 public:
  static constexpr std::int64_t kAll = std::numeric_limits<std::int64_t>::max();

  /// Frame numbers. They differ while a frame has several samples, and more of them are to come.
  struct Position {
    std::int64_t begun = -1;
    std::int64_t completed = -1;
  };

  explicit Progress(const JoinSetting& setting)
      : sources_(setting.sources), is_finished_(sources_.size()), positions_(sources_.size()) {}

  int ports() const { return static_cast<int>(sources_.size()); }
  bool brings(int port, const Stream& stream) const { return sources_[port].contains(stream.node); }
  bool is_finished(int port) const { return is_finished_[port]; }
  bool are_all_finished() const { return std::ranges::count(is_finished_, false) == 0; }

  void finish(int port) { is_finished_[port] = true; }

  void note(int port, const Message& message) {
    std::vector<Position>& positions = positions_[port];
    positions.resize(std::max<std::size_t>(positions.size(), message.sample.stream() + 1));
    const std::int64_t frame =
        message.kind == Message::Kind::StreamEnd ? kAll : message.sample.frame();
    positions[message.sample.stream()] = {frame, frame - (message.continues ? 1 : 0)};
  }

  Position of(int port, const Stream& stream) const {
    if (is_finished_[port] || !brings(port, stream)) {
      return {kAll, kAll};
    }
    return stream.id < std::ssize(positions_[port]) ? positions_[port][stream.id] : Position();
  }

  /// Where all the inputs have got to.
  Position of_all(const Stream& stream) const {
    Position all{kAll, kAll};
    for (int port = 0; port < ports(); ++port) {
      const Position one = of(port, stream);
      all = {std::min(all.begun, one.begun), std::min(all.completed, one.completed)};
    }
    return all;
  }

 private:
  std::vector<std::set<std::string>> sources_;
  std::vector<bool> is_finished_;
  /// By input, then by stream.
  std::vector<std::vector<Position>> positions_;
};

/// Moves messages from the front of `ready`, with at most `most` samples among them.
inline std::size_t move_ready(Messages& ready, std::vector<Message>& out, std::size_t most) {
  std::size_t samples = 0;
  for (; !ready.empty() && samples < most; ready.pop_front()) {
    samples += ready.front().is_sample() ? 1 : 0;
    out.push_back(std::move(ready.front()));
  }
  return samples;
}

}  // namespace zerohop
