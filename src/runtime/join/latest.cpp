#include <utility>

#include "runtime/join/progress.hpp"

namespace zerohop {
namespace {

/// Passes on what is new. The edges after it do the rest, by keeping each stream's newest alone.
class Latest final : public JoinRule {
 public:
  Latest(const JoinSetting& setting, Journal& journal) : progress_(setting), journal_(journal) {}

  void accept(int port, Message message) override {
    progress_.note(port, message);
    const Stream& stream = message.sample.stream_info();
    const std::int64_t frame = message.sample.frame();
    const std::int64_t settled = progress_.of_all(stream).completed;
    passed_.resize(std::max<std::size_t>(passed_.size(), stream.id + 1), -1);
    std::int64_t& passed = passed_[stream.id];

    if (message.kind == Message::Kind::StreamEnd) {
      if (settled == Progress::kAll && std::exchange(passed, Progress::kAll) != Progress::kAll) {
        ready_.push_back(std::move(message));
      }
    } else if (frame > passed && (message.is_sample() || settled >= frame)) {
      passed = frame - (message.continues ? 1 : 0);
      ready_.push_back(std::move(message));
    } else if (message.is_sample()) {
      // Another input has brought this frame of the stream, or a later one.
      journal_.add_dropped(1);
    }
  }

  void finish(int port) override { progress_.finish(port); }
  void advance(std::vector<Message>& out, std::size_t most) override {
    move_ready(ready_, out, most);
  }

  bool awaits(int /*port*/) const override { return true; }
  std::size_t held(int /*port*/) const override { return 0; }
  bool is_done() const override { return ready_.empty() && progress_.are_all_finished(); }

 private:
  Progress progress_;
  Journal& journal_;
  Messages ready_;
  /// By stream: the last frame that has been passed on whole.
  std::vector<std::int64_t> passed_;
};

}  // namespace

std::unique_ptr<JoinRule> make_latest(const JoinSetting& setting, Journal& journal) {
  return std::make_unique<Latest>(setting, journal);
}

}  // namespace zerohop
