#include <utility>

#include "runtime/join/progress.hpp"

namespace zerohop {
namespace {

/// A turn passes on an input's next frame. Where other inputs bring the same stream, their part of
/// that frame goes with it, which keeps the stream in order.
class RoundRobin final : public JoinRule {
 public:
  explicit RoundRobin(const JoinSetting& setting)
      : progress_(setting), waiting_(setting.sources.size()) {}

  void accept(int port, Message message) override {
    progress_.note(port, message);
    waiting_[port].push_back(std::move(message));
  }

  void finish(int port) override { progress_.finish(port); }

  void advance(std::vector<Message>& out, std::size_t most) override {
    do {
      most -= move_ready(ready_, out, most);
    } while (most > 0 && !is_done() && take_turn());
  }

  bool awaits(int port) const override { return port == awaited_; }
  std::size_t held(int port) const override { return waiting_[port].size(); }

  bool is_done() const override {
    return ready_.empty() && progress_.are_all_finished() &&
           std::ranges::all_of(waiting_, [](const Messages& some) { return some.empty(); });
  }

 private:
  /// False if it must wait.
  bool take_turn() {
    if (waiting_[turn_].empty()) {
      awaited_ = turn_;
      if (!progress_.is_finished(turn_)) {
        return false;
      }
      turn_ = (turn_ + 1) % progress_.ports();
      return true;
    }
    const Message& next = waiting_[turn_].front();
    const Sample frame = SampleInternals::envelope(next.sample);
    if (next.kind == Message::Kind::StreamEnd) {
      end_stream(frame.stream_info());
      return true;
    }
    awaited_ = progress_.slowest(frame.stream_info());
    if (progress_.reached(awaited_, frame.stream_info()) < frame.frame()) {
      return false;
    }
    gather(frame);
    turn_ = (turn_ + 1) % progress_.ports();
    return true;
  }

  // An end takes no turn, because its place among the samples depends on how batches fell.
  void end_stream(const Stream& stream) {
    ends_.resize(std::max<std::size_t>(ends_.size(), stream.id + 1));
    int bringers = 0;
    for (int port = 0; port < progress_.ports(); ++port) {
      bringers += progress_.brings(port, stream) ? 1 : 0;
    }
    if (++ends_[stream.id] == bringers) {
      ready_.push_back(std::move(waiting_[turn_].front()));
    }
    waiting_[turn_].pop_front();
  }

  void gather(const Sample& frame) {
    for (int port = 0; port < progress_.ports(); ++port) {
      if (progress_.brings(port, frame.stream_info())) {
        gather_from(waiting_[port], frame);
      }
    }
    ready_.sort([](const Message& one, const Message& other) {
      return one.sample.frame() < other.sample.frame();
    });
    for (auto message = ready_.begin(); message != ready_.end(); ++message) {
      const auto next = std::next(message);
      message->continues = next != ready_.end() && is_same_frame(message->sample, next->sample);
    }
    if (ready_.empty() || !is_same_frame(ready_.back().sample, frame)) {
      ready_.push_back(Message::skip(frame));
    }
  }

  void gather_from(Messages& waiting, const Sample& frame) {
    for (auto message = waiting.begin(); message != waiting.end();) {
      if (message->sample.stream() != frame.stream()) {
        ++message;
      } else if (message->kind == Message::Kind::StreamEnd ||
                 message->sample.frame() > frame.frame()) {
        return;
      } else if (message->is_sample()) {
        ready_.splice(ready_.end(), waiting, message++);
      } else {
        message = waiting.erase(message);
      }
    }
  }

  Progress progress_;
  /// By input.
  std::vector<Messages> waiting_;
  Messages ready_;
  /// By stream: how many inputs have ended it.
  std::vector<int> ends_;
  int turn_ = 0;
  int awaited_ = 0;
};

}  // namespace

std::unique_ptr<JoinRule> make_round_robin(const JoinSetting& setting) {
  return std::make_unique<RoundRobin>(setting);
}

}  // namespace zerohop
