#include <atomic>
#include <future>
#include <stdexcept>
#include <thread>

#include "support/checks.hpp"
#include "support/nodes.hpp"

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

const RunOptions kOnCpu{.device = Device::cpu(), .batch = 4};

/// Writes down what it is told.
class Witness final : public Node {
 public:
  explicit Witness(std::vector<std::string>& log) : log_(&log) {}

  Contract contract() const override { return {}; }
  void open(NodeContext& /*context*/) override { log_->emplace_back("open"); }
  void stream_started(const Sample& first, NodeContext& /*context*/) override {
    note("start", first.stream());
  }
  void stream_changed(const Sample& first, NodeContext& /*context*/) override {
    note("change", first.stream());
  }
  void process(std::span<Sample> batch, NodeContext& /*context*/) override {
    note("frame", batch.front().frame());
  }
  void stream_ended(int stream, NodeContext& /*context*/) override { note("end", stream); }
  void close(NodeContext& /*context*/) override { log_->emplace_back("close"); }

 private:
  void note(const std::string& event, std::int64_t number) {
    log_->push_back(event + " " + std::to_string(number));
  }

  std::vector<std::string>* log_;
};

TEST(Run, TellsANodeWhenAStreamStartsChangesAndEnds) {
  FrameSource source({3, 0});
  source.fill = [](Sample& sample) {
    if (sample.frame() == 2) {
      sample = Sample(std::make_shared<Stream>(sample.stream_info()), 2, sample.time(), {8, 8});
    }
  };
  std::vector<std::string> log;
  auto run = Graph().add(source).add(Witness(log)).build({.device = Device::cpu(), .batch = 1});
  run.wait();

  EXPECT_THAT(log, ElementsAre("open", "start 0", "frame 0", "frame 1", "change 0", "frame 2",
                               "end 0", "close"));
  EXPECT_EQ(run.stats().warm_ups, 2);
}

TEST(Run, AGraphBuildsAgainFromTheStart) {
  const Graph graph = Graph().add(FrameSource({5})).add(plain_output());
  auto first = graph.build(kOnCpu);
  auto second = graph.build(kOnCpu);
  EXPECT_EQ(pull_all(first).size(), 5);
  EXPECT_EQ(pull_all(second).size(), 5);
  EXPECT_EQ(first.pull().status, PullStatus::End);
}

TEST(Run, ASlowConsumerHoldsTheSourceBack) {
  std::atomic<int> made = 0;
  FrameSource source({FrameSource::kEndless});
  source.fill = [&](Sample& /*sample*/) { ++made; };
  auto run = Graph().add(source).add(plain_output()).build(kOnCpu);

  ASSERT_EQ(run.pull().status, PullStatus::Sample);
  std::this_thread::sleep_for(50ms);
  // The one pulled, two edges of eight, a batch of four, and one in the source's hand.
  EXPECT_LE(made, 22);
}

TEST(Run, ATimeoutIsNotTheEnd) {
  std::promise<void> gate;
  const Step held({},
                  [opened = gate.get_future().share()](Sample&, NodeContext&) { opened.wait(); });
  auto run = Graph().add(FrameSource({1})).add(held).add(plain_output()).build(kOnCpu);

  EXPECT_EQ(run.pull(1ms).status, PullStatus::Timeout);
  EXPECT_FALSE(run.wait(1ms));
  gate.set_value();
  EXPECT_EQ(run.pull(std::chrono::nanoseconds::max()).status, PullStatus::Sample);
  EXPECT_EQ(run.pull().status, PullStatus::End);
}

TEST(Run, ClosingTheInputLosesNoFrameThatWasRead) {
  std::atomic<int> made = 0;
  FrameSource source({FrameSource::kEndless, FrameSource::kEndless});
  source.fill = [&](Sample& /*sample*/) { ++made; };
  auto run = Graph().add(source).add(Step({})).add(plain_output()).build(kOnCpu);
  run.pull();

  run.close_input();
  const auto delivered = 1 + std::ssize(pull_all(run));
  EXPECT_EQ(delivered, made);
  EXPECT_EQ(run.stats().frames, made);
}

TEST(Run, StoppingWakesAWaiterAndClosesTheNodes) {
  std::vector<std::string> log;
  auto run = Graph()
                 .add(FrameSource({FrameSource::kEndless}))
                 .add(Witness(log))
                 .add(plain_output())
                 .build(kOnCpu);
  auto waiter = std::async(std::launch::async, [&] { return run.pull().status; });

  run.stop();
  EXPECT_EQ(waiter.get(), PullStatus::End);
  EXPECT_EQ(log.back(), "close");
}

TEST(Run, ANodeMayStopItsOwnRun) {
  std::promise<zerohop::Run*> built;
  auto run = Graph()
                 .add(FrameSource({FrameSource::kEndless}))
                 .add({}, [own = built.get_future().share()](Sample&) { own.get()->stop(); })
                 .build(kOnCpu);
  built.set_value(&run);
  EXPECT_TRUE(run.wait());
}

TEST(Run, WaitingTakesNoResultFromAThreadThatPulls) {
  auto run = Graph().add(FrameSource({300})).add(plain_output()).build(kOnCpu);
  std::promise<void> has_begun;
  auto rest = std::async(std::launch::async, [&] {
    run.pull();
    has_begun.set_value();
    return pull_all(run).size();
  });
  has_begun.get_future().wait();
  run.wait();
  EXPECT_EQ(rest.get(), 299);
}

TEST(Run, DeliversEarlierResultsAndThenTheError) {
  const Step faulty({.name = "faulty"}, [](Sample& sample, NodeContext&) {
    if (sample.frame() == 3) {
      throw std::runtime_error("out of luck");
    }
  });
  auto run = Graph()
                 .add(FrameSource({FrameSource::kEndless}))
                 .add(faulty)
                 .add(plain_output())
                 .build({.device = Device::cpu(), .batch = 1});

  for (int frame = 0; frame < 3; ++frame) {
    EXPECT_EQ(run.pull().sample.frame(), frame);
  }
  EXPECT_THAT([&] { run.pull(); },
              fails_with("runtime.node_failed", "'faulty' threw: out of luck"));
  EXPECT_THAT([&] { run.wait(); }, fails_with("runtime.node_failed"));
}

TEST(Run, GoesOnAfterADeferredErrorAndThrowsItAtTheEnd) {
  const Step grumbler({}, [](Sample& sample, NodeContext& context) {
    if (sample.frame() == 1) {
      context.defer_error(Error("codec.damaged", "a bad frame", "none"));
      context.warn("take care");
    }
  });
  auto run = Graph().add(FrameSource({20})).add(grumbler).build(kOnCpu);

  EXPECT_THAT([&] { run.wait(); }, fails_with("codec.damaged"));
  EXPECT_EQ(run.stats().frames, 20);
  EXPECT_THAT(run.stats().warnings, ElementsAre("take care"));
}

std::int64_t batches_of_twelve_frames(std::chrono::microseconds timeout, int most) {
  FrameSource source({12});
  source.fill = [](Sample& /*sample*/) { std::this_thread::sleep_for(1ms); };
  auto run = Graph()
                 .add(source)
                 .add(Step({.prefers_full_batches = true}))
                 .build({.device = Device::cpu(), .batch = most, .batch_timeout = timeout});
  run.wait();
  return run.stats().stages.back().batches;
}

TEST(Run, ABatchLeavesWhenFullOrWhenNoSourceCanAddMore) {
  EXPECT_EQ(batches_of_twelve_frames(1h, 5), 3);
}

TEST(Run, ABatchLeavesWhenItsDeadlinePasses) {
  std::promise<void> first_seen;
  FrameSource source({2});
  source.fill = [seen = first_seen.get_future().share()](Sample& sample) {
    if (sample.frame() == 1) {
      seen.wait();
    }
  };
  const Step network({.prefers_full_batches = true}, [&](Sample& sample, NodeContext&) {
    if (sample.frame() == 0) {
      first_seen.set_value();
    }
  });
  auto run = Graph().add(source).add(network).build(kOnCpu);
  run.wait();
  EXPECT_EQ(run.stats().stages.back().batches, 2);
}

TEST(Latency, PercentilesAreWithinTwoPercent) {
  LatencyHistogram histogram;
  for (int milliseconds = 1; milliseconds <= 1000; ++milliseconds) {
    histogram.add(milliseconds / 1000.0);
  }
  const Latency latency = histogram.summary();
  EXPECT_NEAR(latency.p50, 0.5, 0.01);
  EXPECT_NEAR(latency.p90, 0.9, 0.018);
  EXPECT_NEAR(latency.p99, 0.99, 0.02);
  EXPECT_EQ(latency.max, 1.0);
}

}  // namespace
}  // namespace zerohop::testing
