#include <algorithm>
#include <set>

#include "core/cpu_device.hpp"
#include "scene.hpp"
#include "support/checks.hpp"

namespace zerohop::testing {
namespace {

using TrackerInACrowd = DeviceTest;

Outcome track_on_cpu(const Scene& scene, const TrackOptions& options = {}) {
  const auto cpu = open_cpu();
  return track_on(*cpu->make_queue(Priority::Normal), scene, options);
}

void expect_same(const Outcome& outcome, const Outcome& expected) {
  EXPECT_EQ(outcome.refused, expected.refused);
  for (std::size_t frame = 0; frame < expected.frames.size(); ++frame) {
    ASSERT_EQ(outcome.frames[frame], expected.frames[frame]) << "frame " << frame;
    ASSERT_TRUE(outcome.bytes[frame] == expected.bytes[frame]) << "frame " << frame;
  }
}

TEST_P(TrackerInACrowd, GivesTheBytesThatTheCpuGives) {
  const Scene scene = crowd(1, 100, 100);
  for (const TrackOptions& options :
       {TrackOptions{}, TrackOptions{.max_tracks = 60}, TrackOptions{.max_stray_speed = 2}}) {
    expect_same(track_on(queue(), scene, options), track_on_cpu(scene, options));
  }
}

TEST_P(TrackerInACrowd, GivesThoseBytesForMoreObjectsThanABlockHasThreads) {
  const Scene scene = crowd(2, 800, 8);
  const Outcome expected = track_on_cpu(scene);

  ASSERT_GT(expected.frames.back().size(), 512);
  expect_same(track_on(queue(), scene), expected);
}

TEST_P(TrackerInACrowd, ListsDenseIdsInRisingOrder) {
  std::set<int> ids;
  for (const Objects& objects : track_on(queue(), crowd(3, 50, 100)).frames) {
    EXPECT_EQ(std::ranges::adjacent_find(objects, std::greater_equal{}, &Object::track),
              objects.end());
    for (const Object& object : objects) {
      ids.insert(object.track);
    }
  }
  ASSERT_GT(ids.size(), 50);
  EXPECT_EQ(*ids.begin(), 1);
  EXPECT_EQ(*ids.rbegin(), ids.size());
}

TEST_P(TrackerInACrowd, KeepsStreamsApartHoweverTheyAreBatched) {
  constexpr int kStreams = 5;
  constexpr int kFrames = 20;
  Scene mixed(kStreams * kFrames);
  Outcome expected{.frames{mixed.size(), Objects{}}, .bytes{mixed.size(), Bytes{}}};
  for (int stream = 0; stream < kStreams; ++stream) {
    const Scene scene = crowd(10 + stream, 20, kFrames);
    const Outcome alone = track_on_cpu(scene);
    for (int frame = 0; frame < kFrames; ++frame) {
      // The streams take turns, two frames at a time.
      const int place = (frame / 2 * kStreams + stream) * 2 + frame % 2;
      mixed[place] = scene[frame];
      mixed[place].stream = 3 * stream;
      expected.frames[place] = alone.frames[frame];
      expected.bytes[place] = alone.bytes[frame];
    }
  }
  for (const int batch : {1, 7, kStreams * kFrames}) {
    expect_same(track_on(queue(), mixed, {}, batch), expected);
  }
}

ZEROHOP_TEST_ON_EVERY_DEVICE(TrackerInACrowd);

}  // namespace
}  // namespace zerohop::testing
