#include <cstring>
#include <future>
#include <map>
#include <random>
#include <thread>

#include "core/cpu_device.hpp"
#include "support/checks.hpp"
#include "support/late_device.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

// Random graphs of forks within forks, under random policies, delays and stop times. A plain model
// says what each should give. A deadlock ends in runtime.stalled, which fails the test.

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;
using nodes::JoinBy;

constexpr int kMostFrames = 60;

/// How many samples of a frame leave a part of the graph, for each that enters it.
using Yield = std::function<int(int stream, std::int64_t frame)>;

/// Emits each sample as often as its yield says, with its pixel copied into a borrowed buffer.
class Relay final : public Node {
 public:
  Contract terms;
  Yield yield;
  std::chrono::microseconds delay{};

  Contract contract() const override { return terms; }

  void process(std::span<Sample> batch, NodeContext& context) override {
    std::this_thread::sleep_for(delay);
    for (Sample& sample : batch) {
      if (terms.gives_image) {
        const Buffer copy = context.acquire(3);
        StageContext::of(context).queue().copy(sample.image().buffer(), copy);
        sample.set_image(Image::from_rgb(copy, {1, 1}));
      }
      for (int count = yield(sample.stream(), sample.frame()); count > 0; --count) {
        context.emit(sample);
      }
    }
  }
};

std::uint8_t pixel_of(int stream, std::int64_t frame) {
  return static_cast<std::uint8_t>(frame * 7 + stream);
}

class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed), streams_(1 + below(3)) {
    options_ = {.batch = 1 + below(4),
                .batch_timeout = below(300) * 1us,
                .overflow = static_cast<Overflow>(below(3)),
                .queue_depth = 1 + below(4),
                .stall_timeout = 4s};
    device_ = below(3) == 0 ? open_cpu() : open_late_device(seed);
    const bool has_two_inputs = below(3) == 0;
    graph_.insert("in0", nodes::Input{.streams = streams_});
    std::string last = "in0";
    if (has_two_inputs) {
      graph_.insert("in1", nodes::Input{.streams = streams_});
      last = join({"in0", "in1"}, below(2) == 0 ? JoinBy::RoundRobin : JoinBy::Latest);
    }
    inputs_ = has_two_inputs ? 2 : 1;
    std::tie(last, yield_) = grow(last, 1 + below(3), [](int, std::int64_t) { return 1; });
    graph_.insert("out", nodes::Output{nodes::Delivery::Loan}).connect(last, "out");
  }

  /// Ends the run with `stop` or `close_input` once enough has been pushed.
  void run(bool stops) {
    auto run = build_on(device_, graph_, options_);
    std::vector<std::future<std::int64_t>> pushers;
    pushers.reserve(inputs_);
    for (int input = 0; input < inputs_; ++input) {
      pushers.push_back(std::async(std::launch::async, [&, input, frames = below(kMostFrames)] {
        const std::int64_t offered = push(run, input, frames);
        stops ? run.stop() : run.close_input("in" + std::to_string(input));
        return offered;
      }));
    }
    const std::chrono::microseconds pause = below(2) * below(300) * 1us;
    for (const Sample& sample : run) {
      receive(sample);
      std::this_thread::sleep_for(pause);
    }
    std::int64_t offered = 0;
    for (std::future<std::int64_t>& pusher : pushers) {
      offered += pusher.get();
    }
    check_edges(run.stats(), offered);
    if (!stops && latest_joins_ == 0 && options_.overflow == Overflow::Block) {
      check_against_model();
    }
  }

  std::string describe() const { return graph_.describe(); }

 private:
  using End = std::pair<std::string, Yield>;

  int below(int limit) { return static_cast<int>(random_() % limit); }
  std::string next_name() { return "n" + std::to_string(names_++); }

  std::string join(const std::vector<std::string>& branches, JoinBy by) {
    latest_joins_ += by == JoinBy::Latest ? 1 : 0;
    constexpr std::array kRules{"frame", "time", "turns", "latest"};
    std::string name = next_name() + " by " + kRules[static_cast<int>(by)];
    graph_.insert(name, nodes::Join{by});
    for (const std::string& branch : branches) {
      graph_.connect(branch, name);
    }
    return name;
  }

  /// Whether some frame leaves as several samples.
  bool splits(const Yield& yield) const {
    for (int index = 0; index < inputs_ * streams_ * kMostFrames; ++index) {
      if (yield(index / kMostFrames, index % kMostFrames) > 1) {
        return true;
      }
    }
    return false;
  }

  End add_relay(const std::string& after, const Yield& before) {
    Relay relay;
    relay.terms = {.place = below(2) == 0 ? Place::Host : Place::Device,
                   .needs_image = Need::Yes,
                   .gives_image = below(2) == 0,
                   .prefers_full_batches = below(4) == 0};
    relay.delay = below(2) * below(200) * 1us;
    const int period = 2 + below(below(2) == 0 ? 3 : 30);
    const int usual = below(4) == 0 ? 0 : 1;
    relay.yield = [=, rare = below(3) == 0 ? 2 + below(3) : below(2)](int stream,
                                                                      std::int64_t frame) {
      return (frame + stream) % period == 0 ? rare : usual;
    };
    const std::string name = next_name();
    graph_.insert(name, relay).connect(after, name);
    return {name, [before, own = relay.yield](int stream, std::int64_t frame) {
              return before(stream, frame) * own(stream, frame);
            }};
  }

  End grow(const std::string& after, int depth, const Yield& before) {
    if (depth == 0 || below(4) == 0) {
      return add_relay(after, before);
    }
    if (below(3) == 0) {
      const auto [middle, yield] = grow(after, depth - 1, before);
      return grow(middle, depth - 1, yield);
    }
    const int latest_before = latest_joins_;
    std::vector<std::string> branches;
    std::vector<Yield> yields;
    for (int count = 2 + below(2); count > 0; --count) {
      std::tie(branches.emplace_back(), yields.emplace_back()) = grow(after, depth - 1, before);
    }
    auto by = static_cast<JoinBy>(below(below(3) == 0 ? 4 : 3));
    by = latest_joins_ > latest_before ? JoinBy::Latest : by;
    const auto is_split = [this](const Yield& yield) { return splits(yield); };
    if (by != JoinBy::Latest &&
        (splits(before) || std::any_of(yields.begin() + 1, yields.end(), is_split))) {
      by = JoinBy::RoundRobin;
    }
    return {join(branches, by), [by, yields](int stream, std::int64_t frame) {
              int sum = 0;
              bool all = true;
              for (const Yield& yield : yields) {
                sum += yield(stream, frame);
                all &= yield(stream, frame) > 0;
              }
              const int paired = all ? yields.front()(stream, frame) : 0;
              // For Latest, this is only the most that can come.
              return by == JoinBy::RoundRobin || by == JoinBy::Latest ? sum : paired;
            }};
  }

  std::int64_t push(Run& run, int input, int frames) {
    std::int64_t offered = 0;
    for (int frame = 0; frame < frames; ++frame) {
      for (int stream = 0; stream < streams_; ++stream, ++offered) {
        const Buffer pixel = Buffer::allocate(3);
        std::memset(pixel.data(), pixel_of(input * streams_ + stream, frame), 3);
        const PushOptions where{.stream = stream, .input = "in" + std::to_string(input)};
        if (run.push(Image::from_rgb(pixel, {1, 1}), where) == PushStatus::Closed) {
          return offered;
        }
      }
      pushed_[input] = frame + 1;
    }
    return offered;
  }

  void receive(const Sample& sample) {
    std::vector<std::int64_t>& frames = received_[sample.stream()];
    EXPECT_TRUE(frames.empty() || frames.back() <= sample.frame()) << "out of order";
    EXPECT_EQ(*sample.image().buffer().as<std::uint8_t>(),
              pixel_of(sample.stream(), sample.frame()));
    frames.push_back(sample.frame());
  }

  void check_edges(const Stats& stats, std::int64_t pushed) const {
    std::int64_t pulled = 0;
    for (const auto& [stream, frames] : received_) {
      pulled += std::ssize(frames);
    }
    for (const EdgeStats& edge : stats.edges) {
      EXPECT_EQ(edge.offered, edge.delivered + edge.dropped) << edge.from << " to " << edge.to;
      pushed -= edge.from.empty() ? edge.offered : 0;
      pulled -= edge.to.empty() ? edge.delivered : 0;
    }
    EXPECT_EQ(pushed, 0);
    EXPECT_EQ(pulled, 0);
  }

  void check_against_model() {
    for (int stream = 0; stream < inputs_ * streams_; ++stream) {
      std::vector<std::int64_t> expected;
      for (int frame = 0; frame < pushed_[stream / streams_]; ++frame) {
        expected.insert(expected.end(), yield_(stream, frame), frame);
      }
      EXPECT_EQ(received_[stream], expected) << "stream " << stream;
    }
  }

  std::mt19937 random_;
  int streams_;
  int inputs_ = 1;
  int names_ = 0;
  int latest_joins_ = 0;
  RunOptions options_;
  std::shared_ptr<DeviceContext> device_;
  Graph graph_;
  Yield yield_;
  std::array<int, 2> pushed_{};
  std::map<int, std::vector<std::int64_t>> received_;
};

void try_graphs(bool stops) {
  // --gtest_shuffle --gtest_repeat=N tries further seeds.
  const unsigned first =
      GTEST_FLAG_GET(shuffle) ? 1000 * ::testing::UnitTest::GetInstance()->random_seed() : 0;
  for (unsigned seed = first; seed < first + 120 && !::testing::Test::HasFailure(); ++seed) {
    Trial trial(seed);
    SCOPED_TRACE("seed " + std::to_string(seed) + "\n" + trial.describe());
    EXPECT_NO_THROW(trial.run(stops));
  }
}

TEST(RandomGraphs, KeepOrderAndAccountForEveryFrameWhenTheirInputsClose) {
  try_graphs(/*stops=*/false);
}

TEST(RandomGraphs, KeepOrderAndAccountForEveryFrameWhenStopped) {
  try_graphs(/*stops=*/true);
}

}  // namespace
}  // namespace zerohop::testing
