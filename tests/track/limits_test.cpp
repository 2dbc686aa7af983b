#include <limits>

#include "core/implementations.hpp"
#include "scene.hpp"
#include "support/checks.hpp"

namespace zerohop::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();

using TrackerLimits = DeviceTest;

TEST_P(TrackerLimits, CountsWhatFindsNoRoom) {
  const Scene scene =
      film(4, [](int) { return Objects{at(0), at(200), at(400), at(600), at(800)}; });
  const Outcome outcome = track_on(queue(), scene, {.max_tracks = 3});

  EXPECT_THAT(outcome.frames,
              Each(ElementsAre(with_id(1, at(0)), with_id(2, at(200)), with_id(3, at(400)))));
  EXPECT_EQ(outcome.refused, 2 * 4);
}

TEST_P(TrackerLimits, ReusesThePlacesOfDeadTracks) {
  // Each object stays for 10 frames, and a new one comes every 5.
  const auto visitor = [](int number) { return at(100 + 200 * (number % 5)); };
  const Scene scene = film(100, [&](int f) {
    return f < 5 ? Objects{visitor(0)} : Objects{visitor(f / 5 - 1), visitor(f / 5)};
  });
  const Outcome outcome = track_on(queue(), scene, {.max_tracks = 3, .max_lost_seconds = 0.1F});

  EXPECT_EQ(outcome.refused, 0);
  for (int n = 1; n < 20; ++n) {
    EXPECT_THAT(outcome.frames[5 * n + 4],
                ElementsAre(with_id(n, visitor(n - 1)), with_id(n + 1, visitor(n))));
  }
}

TEST_P(TrackerLimits, IgnoresBoxesAndScoresThatMakeNoSense) {
  const Scene scene = film(5, [](int) {
    return Objects{{{kNan, 300, 150, 400}, 0.9F},
                   {{100, 300, kInfinity, 400}, 0.9F},
                   {{-3e38F, -3e38F, 3e38F, 3e38F}, 0.9F},
                   {{100, 300, 100, 400}, 0.9F},
                   {{150, 400, 100, 300}, 0.9F},
                   at(300, 300, kNan),
                   at(500, 300, kInfinity),
                   at(700, 300, -1),
                   at(100)};
  });

  EXPECT_THAT(track_on(queue(), scene).frames, Each(ElementsAre(with_id(1, at(100)))));
}

TEST_P(TrackerLimits, KeepsBoxesOutsideTheFrameAndScoresOverOne) {
  const Scene scene = film(5, [](int) { return Objects{at(-30, 680, 57)}; });

  EXPECT_THAT(track_on(queue(), scene).frames, Each(ElementsAre(with_id(1, at(-30, 680, 57)))));
}

TEST_P(TrackerLimits, GivesNothingForEmptyFrames) {
  EXPECT_THAT(track_on(queue(), film(3, [](int) { return Objects{}; })).frames, Each(IsEmpty()));
}

TEST_P(TrackerLimits, KeepsPaceWhenTheClockStopsOrJumpsBack) {
  for (const double broken : {9 * kFrameSeconds, -100.0, double{kNan}}) {
    Scene scene = film(70, [](int f) { return f < 30 ? Objects{at(100 + 20 * f)} : Objects{}; });
    for (Shot& shot : std::span(scene).subspan(10)) {
      shot.time = broken;
    }
    const auto frames = track_on(queue(), scene).frames;

    EXPECT_THAT(frames[29], ElementsAre(with_id(1, at(680)))) << broken;
    EXPECT_THAT(frames[69], IsEmpty()) << broken;
  }
}

TEST_P(TrackerLimits, FollowsFramesThatAreFurtherApartThanATrackMayBeLost) {
  Scene scene = film(5, [](int) { return Objects{at(100)}; });
  for (Shot& shot : scene) {
    shot.time *= 1e6;
  }

  EXPECT_THAT(track_on(queue(), scene).frames, Each(ElementsAre(with_id(1, at(100)))));
}

TEST_P(TrackerLimits, ScalesItsTracksWithTheFrame) {
  Scene scene = film(10, [](int f) { return Objects{at(600 + 4 * f)}; });
  const Object halved{{318, 150, 343, 200}, 0.9F};
  scene.back().size = {640, 360};
  scene.back().detections = {halved};

  EXPECT_THAT(track_on(queue(), scene).frames.back(), ElementsAre(with_id(1, halved)));
}

TEST_P(TrackerLimits, StartsAStreamAfreshWithoutAllocatingAgain) {
  const auto tracker = make_on<Tracker>(queue(), {{.max_tracks = 1}, 2});
  const Buffer output = device().allocate(ObjectList::bytes_for(1), Purpose::Boundary);
  tracker->start_stream(0);
  EXPECT_EQ(tracker->end_stream(0), 0);

  const DeviceCounters& counters = device().counters();
  const auto allocations = [&] {
    return counters.hot_device_allocations + counters.hot_pinned_allocations +
           counters.hot_host_allocations;
  };
  for (const float x : {100.0F, 500.0F}) {
    const Buffer input = to_device(pack({.detections = {at(x), at(900)}}, 2));
    const TrackJob job{0, 0, kFrameSize, ObjectList::in(input), ObjectList::in(output)};
    const auto before = allocations();
    tracker->start_stream(0);
    tracker->enqueue({&job, 1});

    EXPECT_EQ(tracker->end_stream(0), 1);
    EXPECT_EQ(allocations(), before);
    const Buffer host = to_host(output);
    EXPECT_THAT(ObjectList::in(host).objects(), ElementsAre(with_id(1, at(x))));
  }
}

ZEROHOP_TEST_ON_EVERY_DEVICE(TrackerLimits);

TEST(TrackOptionsCheck, NamesTheFieldThatIsOutOfRange) {
  EXPECT_NO_THROW(validate(TrackOptions{}));
  const std::vector<std::pair<const char*, TrackOptions>> cases{
      {"weakest_score", {.weakest_score = 1.5F}},
      {"weakest_score", {.weakest_score = kNan}},
      {"max_tracks", {.max_tracks = 0}},
      {"max_tracks", {.max_tracks = 65537}},
      {"max_lost_seconds", {.max_lost_seconds = -1}},
      {"max_predicted_seconds", {.max_predicted_seconds = kInfinity}},
      {"max_stray_speed", {.max_stray_speed = kNan}}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { validate(bad.second); }, fails_with("misconfig.option", bad.first));
  }
}

}  // namespace
}  // namespace zerohop::testing
