#include <vector>

#include <gmock/gmock.h>

#include "media/live/backlog.hpp"
#include "media/live/packet_clock.hpp"
#include "media/live/packet_log.hpp"
#include "outputs/messages/outgoing.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;

constexpr std::int64_t kStep = kTicksPerSecond / 10;

/// Of a camera with ten frames a second.
CodedFrame frame_number(int number, int gop, std::size_t bytes = 100) {
  // Nothing here looks into a packet.
  static const int stand_in = 0;
  return {.packet = {std::shared_ptr<void>(), reinterpret_cast<const AVPacket*>(&stand_in)},
          .ticks = number * kStep,
          .is_keyframe = number % gop == 0,
          .bytes = bytes,
          .arrival = {
              {}, std::chrono::steady_clock::time_point(std::chrono::milliseconds(100 * number))}};
}

TEST(PacketClock, KeepsDifferencesAndRunsOnThroughJumps) {
  PacketClock clock;
  clock.set_rate(10);
  std::vector<std::int64_t> placed;
  const auto place = [&](std::optional<std::int64_t> frames, std::int64_t elapsed = 1) {
    placed.push_back(
        clock.place(frames ? std::optional(*frames * kStep) : std::nullopt, elapsed * kStep) /
        kStep);
  };
  for (const int shown : {500, 503, 501, 502}) {
    place(shown);
  }
  place(7);
  place(90000);
  place(90001);
  place(std::nullopt, 2);
  clock.restart();
  place(90002, 50);
  EXPECT_THAT(placed, ElementsAre(0, 3, 1, 2, 4, 5, 6, 8, 58));
}

TEST(Backlog, KeepsASlowDecoderNearTheNewestPacketAndOnlyGivesWhatDecodes) {
  for (const int gop : {1, 4, 25, 100}) {
    SCOPED_TRACE(gop);
    Backlog backlog(1.0);
    int waiting = 0;
    int decoded = 0;
    std::int64_t last = -1;
    for (int number = 0; number < 1000; ++number) {
      waiting += 1 - backlog.offer(frame_number(number, gop));
      if (number % 3 == 0 && waiting > 0) {
        const Backlog::Item item = backlog.pop({}).value_or(Backlog::Item());
        const std::int64_t own = item.frame.ticks / kStep;
        ASSERT_LE(number - own, 10);
        ASSERT_EQ(item.follows_gap, own != last + 1);
        ASSERT_TRUE(item.frame.is_keyframe || own == last + 1);
        last = own;
        --waiting;
        ++decoded;
      }
    }
    EXPECT_GT(decoded, 40);
    backlog.close();
    for (; backlog.pop({}); --waiting) {
    }
    EXPECT_EQ(waiting, 0);
  }
}

TEST(PacketLog, ReachesBackToAKeyframeAndNoFurtherThanItMust) {
  PacketLog log(5);
  for (int number = 3; number < 2000; ++number) {
    log.add(frame_number(number, 20));
  }
  const auto first_from = [&](PacketLog::Place place) {
    return log.read(place).value_or(CodedFrame()).ticks / kStep;
  };
  EXPECT_EQ(first_from(log.keyframe_before(195)), 1940);
  EXPECT_EQ(first_from(0), 1680);
  EXPECT_EQ(first_from(log.keyframe_before(0)), 1680);
}

TEST(PacketLog, StaysWithinItsBytesWhenNoKeyframeComes) {
  PacketLog log(5);
  for (int number = 0; number < 1000; ++number) {
    log.add(frame_number(number, 1000, 1 << 20));
  }
  PacketLog::Place place = 0;
  EXPECT_FALSE(log.read(place));
}

TEST(Outgoing, SendsAgainInOrderWhatWasNotConfirmedAndAccountsForAll) {
  Outgoing outgoing("broker", 3 * (sizeof(Letter) + 1));
  for (const char letter : std::string("aAbBcdeC")) {
    outgoing.post({letter < 'a' ? Letter::Event : Letter::Result, "", {letter}});
  }
  outgoing.confirm(outgoing.take().value_or(Letter()).number);
  outgoing.take();
  outgoing.take();
  outgoing.take();
  outgoing.take_back();
  std::string order;
  while (const std::optional<Letter> letter = outgoing.take()) {
    order += letter->text;
  }
  EXPECT_EQ(order, "BCcde");
  outgoing.abandon();
  const DeliveryStats stats = outgoing.stats();
  EXPECT_THAT((std::array{stats.sent, stats.waiting, stats.lost, stats.lost_events}),
              ElementsAre(1, 0, 7, 2));
}

}  // namespace
}  // namespace zerohop::testing
