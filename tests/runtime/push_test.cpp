#include <cmath>
#include <future>
#include <random>
#include <stdexcept>
#include <thread>

#include "support/checks.hpp"
#include "support/images.hpp"
#include "support/late_device.hpp"
#include "support/nodes.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::testing {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;

const RunOptions kOnCpu{.device = Device::cpu(), .batch = 1};

Image picture(Size size = {4, 4}) {
  return noise_image(Layout::Rgb, size, 0);
}

TEST(Push, ABadPushIsRefusedAtOnceAndTheRunStaysUsable) {
  auto run =
      Graph().add(nodes::Input{.fps = 10, .max_size = {8, 8}}).add(plain_output()).build(kOnCpu);
  run.push(picture(), {.time = 2});

  EXPECT_THAT([&] { run.push({}); }, fails_with("misconfig.push", "empty"));
  EXPECT_THAT([&] { run.push(picture({9, 2})); }, fails_with("misconfig.push", "9x2"));
  EXPECT_THAT([&] { run.push(picture(), {.stream = 1}); },
              fails_with("misconfig.push", "stream 1"));
  EXPECT_THAT([&] { run.push(picture(), {.time = 1}); }, fails_with("misconfig.push", "at 2 s"));
  EXPECT_THAT([&] { run.push(picture(), {.time = std::nan("")}); }, fails_with("misconfig.push"));

  EXPECT_EQ(run.pull().sample.time(), 2);
  EXPECT_EQ(run.pull(120ms).status, PullStatus::Timeout);
  EXPECT_EQ(run.push(picture({8, 2}), {.time = 2.5}), PushStatus::Queued);
  const Sample second = run.pull().sample;
  EXPECT_EQ(second.frame(), 1);
  EXPECT_EQ(second.size(), (Size{8, 2}));

  run.close_input();
  EXPECT_EQ(run.push(picture()), PushStatus::Closed);
  EXPECT_EQ(run.pull().status, PullStatus::End);
}

TEST(Push, NeedsAnInputNode) {
  auto run = Graph().add(FrameSource({1})).add(Step({})).build(kOnCpu);
  EXPECT_THAT([&] { run.push(picture()); }, fails_with("misconfig.graph", "Input"));
}

/// Offers five frames to stream 0 and one to stream 1 while nothing takes any.
struct Overflowing {
  explicit Overflowing(Overflow overflow) {
    const std::vector streams{journal.add_stream({}), journal.add_stream({.index = 1})};
    Inlet inlet(streams, {}, Memory::Host, {.overflow = overflow, .queue_depth = 2}, journal);
    for (const int stream : {0, 1, 0, 0, 0, 0}) {
      statuses.push_back(inlet.push(picture(), {.stream = stream}, 0ms));
    }
    std::vector<Sample> taken;
    inlet.take(taken, 10, 0ms);
    for (const Sample& sample : taken) {
      kept.emplace_back(sample.stream(), sample.frame());
    }
  }

  Journal journal;
  std::vector<PushStatus> statuses;
  std::vector<std::pair<int, int>> kept;
};

TEST(Push, EachPolicyKeepsItsFramesAndSparesOtherStreams) {
  using std::pair;
  const Overflowing block(Overflow::Block);
  EXPECT_EQ(block.statuses.back(), PushStatus::Full);
  EXPECT_THAT(block.kept, ElementsAre(pair{0, 0}, pair{1, 0}, pair{0, 1}));
  EXPECT_EQ(block.journal.stats().dropped_frames, 0);

  const Overflowing latest(Overflow::KeepLatest);
  EXPECT_EQ(latest.statuses.back(), PushStatus::Queued);
  EXPECT_THAT(latest.kept, ElementsAre(pair{1, 0}, pair{0, 3}, pair{0, 4}));
  EXPECT_EQ(latest.journal.stats().dropped_frames, 3);

  const Overflowing incoming(Overflow::DropIncoming);
  EXPECT_EQ(incoming.statuses.back(), PushStatus::Dropped);
  EXPECT_EQ(incoming.kept, block.kept);
  EXPECT_EQ(incoming.journal.stats().dropped_frames, 3);
}

void push_until_closed(Run& run) {
  while (run.push(picture()) != PushStatus::Closed) {
  }
}

TEST(Push, StoppingWakesABlockedPusher) {
  auto run = Graph().add(nodes::Input()).add(plain_output()).build(kOnCpu);
  auto pusher = std::async(std::launch::async, [&] { push_until_closed(run); });
  EXPECT_EQ(pusher.wait_for(20ms), std::future_status::timeout);
  run.stop();
  pusher.get();
}

TEST(Push, AFailureReachesThePusherAndEndsAnIdleRun) {
  const Graph graph = Graph().add(nodes::Input()).add({}, [](Sample& /*sample*/) {
    throw std::runtime_error("planted");
  });
  auto busy = graph.build(kOnCpu);
  EXPECT_THAT([&] { push_until_closed(busy); }, fails_with("runtime.node_failed", "planted"));

  auto idle = graph.build(kOnCpu);
  idle.push(picture());
  EXPECT_THAT([&] { idle.wait(); }, fails_with("runtime.node_failed", "planted"));
}

TEST(Lambda, MayDropSamplesKeepStateAndUseTheContext) {
  const Graph graph =
      Graph()
          .add(FrameSource({6}))
          .add({}, [seen = 0](const Sample& /*sample*/) mutable { return ++seen % 4 == 0; })
          .add({}, [](Sample& sample, NodeContext& context) {
            context.warn(std::to_string(sample.frame()));
          });
  for (int round = 0; round < 2; ++round) {
    auto run = graph.build(kOnCpu);
    run.wait();
    EXPECT_THAT(run.stats().warnings, ElementsAre("3"));
  }
}

TEST(Push, OfferedEqualsDeliveredPlusDroppedWheneverTheInputCloses) {
  for (unsigned seed = 0; seed < 45; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const int streams = 1 + below(3);
    Graph graph = Graph().add(nodes::Input{.streams = streams});
    for (int node = below(3); node >= 0; --node) {
      graph.add(
          {.place = below(2) == 0 ? Place::Host : Place::Device, .needs_image = Need::Yes},
          [delay = below(200) * 1us](Sample& /*sample*/) { std::this_thread::sleep_for(delay); });
    }
    const RunOptions options{.batch = 1 + below(4),
                             .overflow = static_cast<Overflow>(seed % 3),
                             .queue_depth = 1 + below(4)};
    auto run = build_on(open_late_device(seed), graph.add(plain_output()), options);

    std::vector<std::future<int>> pushers;
    pushers.reserve(streams);
    for (int stream = 0; stream < streams; ++stream) {
      pushers.push_back(std::async(std::launch::async, [&run, stream, image = picture()] {
        int offered = 0;
        for (; run.push(image, {.stream = stream}) != PushStatus::Closed; ++offered) {
          std::this_thread::sleep_for(20us);
        }
        return offered;
      }));
    }

    const int close_after = 1 + below(40);
    int delivered = 0;
    std::vector<std::int64_t> last_frame(streams, -1);
    for (const Sample& sample : run) {
      EXPECT_LT(std::exchange(last_frame[sample.stream()], sample.frame()), sample.frame());
      if (++delivered == close_after) {
        run.close_input();
      }
    }
    int offered = 0;
    for (std::future<int>& pusher : pushers) {
      offered += pusher.get();
    }
    const std::int64_t dropped = run.stats().dropped_frames;
    EXPECT_EQ(offered, delivered + dropped);
    EXPECT_TRUE(options.overflow != Overflow::Block || dropped == 0);
  }
}

}  // namespace
}  // namespace zerohop::testing
