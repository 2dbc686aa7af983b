#include <optional>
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

  bool awaits(int port) const override {
    return frame_ ? progress_.of(port, frame_->stream_info()).completed < frame_->frame()
                  : port == turn_;
  }

  std::size_t held(int port) const override { return waiting_[port].size(); }

  bool is_done() const override {
    return ready_.empty() && !frame_ && progress_.are_all_finished() &&
           std::ranges::all_of(waiting_, [](const Messages& some) { return some.empty(); });
  }

 private:
  /// False if it must wait.
  bool take_turn() {
    if (frame_) {
      return pass_frame(*frame_);
    }
    if (waiting_[turn_].empty()) {
      const bool is_finished = progress_.is_finished(turn_);
      turn_ = is_finished ? next_turn() : turn_;
      return is_finished;
    }
    if (const Message& next = waiting_[turn_].front(); next.kind == Message::Kind::StreamEnd) {
      end_stream(next.sample.stream_info());
    } else {
      frame_ = SampleInternals::envelope(next.sample);
    }
    return true;
  }

  int next_turn() const { return (turn_ + 1) % progress_.ports(); }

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

  // A frame may have more samples than there are buffers, so they cannot all wait for its last.
  bool pass_frame(const Sample& frame) {
    const Progress::Position all = progress_.of_all(frame.stream_info());
    if (all.begun < frame.frame()) {
      return false;
    }
    const bool is_complete = all.completed >= frame.frame();
    if (!gather(frame) && !is_complete) {
      return false;
    }
    if (ready_.empty() || !is_same_frame(ready_.back().sample, frame)) {
      ready_.push_back(Message::skip(frame));
    }
    ready_.back().continues = !is_complete;
    if (is_complete) {
      frame_.reset();
      turn_ = next_turn();
    }
    return true;
  }

  /// False if no input had anything of the frame, or from before it.
  bool gather(const Sample& frame) {
    bool has_any = false;
    for (int port = 0; port < progress_.ports(); ++port) {
      const std::size_t before = waiting_[port].size();
      if (progress_.brings(port, frame.stream_info())) {
        gather_from(waiting_[port], frame);
      }
      has_any |= waiting_[port].size() < before;
    }
    ready_.sort([](const Message& one, const Message& other) {
      return one.sample.frame() < other.sample.frame();
    });
    for (auto message = ready_.begin(); message != ready_.end(); ++message) {
      const auto next = std::next(message);
      message->continues = next != ready_.end() && is_same_frame(message->sample, next->sample);
    }
    return has_any;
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
  /// The frame that this turn is for, once that is known.
  std::optional<Sample> frame_;
};

}  // namespace

std::unique_ptr<JoinRule> make_round_robin(const JoinSetting& setting) {
  return std::make_unique<RoundRobin>(setting);
}

}  // namespace zerohop
