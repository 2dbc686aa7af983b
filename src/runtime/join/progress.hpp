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

  explicit Progress(const JoinSetting& setting)
      : sources_(setting.sources), is_finished_(sources_.size()), reached_(sources_.size()) {}

  int ports() const { return static_cast<int>(sources_.size()); }
  bool brings(int port, const Stream& stream) const { return sources_[port].contains(stream.node); }
  bool is_finished(int port) const { return is_finished_[port]; }
  bool are_all_finished() const { return std::ranges::count(is_finished_, false) == 0; }

  void finish(int port) { is_finished_[port] = true; }

  void note(int port, const Message& message) {
    std::vector<std::int64_t>& reached = reached_[port];
    reached.resize(std::max<std::size_t>(reached.size(), message.sample.stream() + 1), -1);
    reached[message.sample.stream()] = message.kind == Message::Kind::StreamEnd
                                           ? kAll
                                           : message.sample.frame() - (message.continues ? 1 : 0);
  }

  /// The last frame of which that input has nothing more to bring.
  std::int64_t reached(int port, const Stream& stream) const {
    if (is_finished_[port] || !brings(port, stream)) {
      return kAll;
    }
    return stream.id < std::ssize(reached_[port]) ? reached_[port][stream.id] : -1;
  }

  /// The input that has brought the least of a stream.
  int slowest(const Stream& stream) const {
    int slowest = 0;
    for (int port = 1; port < ports(); ++port) {
      slowest = reached(port, stream) < reached(slowest, stream) ? port : slowest;
    }
    return slowest;
  }

 private:
  std::vector<std::set<std::string>> sources_;
  std::vector<bool> is_finished_;
  /// By input, then by stream.
  std::vector<std::vector<std::int64_t>> reached_;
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
