#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "core/cpu_device.hpp"
#include "support/checks.hpp"
#include "support/nodes.hpp"
#include "zerohop/live_nodes.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// Where a person's feet are at a frame, of ten a second. Empty while they are not seen.
using Walk = std::function<std::optional<Point>(int frame)>;

const Regions kGate{.lines = {{"gate", {200, 300}, {400, 300}}}};
const Regions kYard{.zones = {{"yard", {{200, 200}, {400, 200}, {400, 400}, {200, 400}}}}};

Graph scene_of(const Walk& walk, std::int64_t frames, bool is_predicted = false) {
  FrameSource source({frames});
  source.size = {640, 480};
  source.gives_objects = true;
  source.fill = [=, labels = std::make_shared<Labels>(Labels{"person"})](Sample& sample) {
    std::vector<Object> objects;
    if (const std::optional<Point> feet = walk(static_cast<int>(sample.frame()))) {
      objects.push_back(
          {{feet->x - 20, feet->y - 100, feet->x + 20, feet->y}, 0.9F, 0, 1, is_predicted});
    }
    sample.set_objects(objects);
    sample.set_labels(labels);
  };
  return source;
}

std::vector<Event> events_of(const Regions& regions, Graph scene) {
  scene.add(nodes::Count{regions}).add(nodes::Output()).set_options({.device = Device::cpu()});
  std::vector<Event> events;
  for (const Sample& sample : scene.run()) {
    std::ranges::copy(sample.events(), std::back_inserter(events));
  }
  return events;
}

std::vector<Direction> directions_of(const Regions& regions, const Walk& walk, int frames = 100) {
  std::vector<Direction> directions;
  for (const Event& event : events_of(regions, scene_of(walk, frames))) {
    directions.push_back(event.direction);
  }
  return directions;
}

/// From each point to the next in a second, and then it stands.
Walk through(const std::vector<Point>& points) {
  return [points](int frame) {
    const auto at = [&](std::size_t index) { return points[std::min(index, points.size() - 1)]; };
    const float share = static_cast<float>(frame % 10) / 10;
    return Point{std::lerp(at(frame / 10).x, at(frame / 10 + 1).x, share),
                 std::lerp(at(frame / 10).y, at(frame / 10 + 1).y, share)};
  };
}

/// By up to an eighth of the box's width, and now and then for one frame by half of it.
Walk jittering(const Walk& walk, unsigned seed) {
  return [=](int frame) {
    std::mt19937 random(1000 * seed + frame);
    std::uniform_real_distribution<float> noise(-1, 1);
    const float reach = frame % 7 == 3 ? 20 : 5;
    const Point feet = walk(frame).value_or(Point());
    return Point{feet.x + reach * noise(random), feet.y + reach * noise(random)};
  };
}

TEST(Lines, CountEachWayBetweenTheirEnds) {
  EXPECT_THAT(directions_of(kGate, through({{300, 250}, {300, 350}, {300, 250}})),
              ElementsAre(Direction::In, Direction::Out));
  EXPECT_THAT(directions_of(kGate, through({{420, 250}, {420, 350}, {300, 350}, {300, 250}})),
              ElementsAre(Direction::Out));
  // Around the end, though the straight way from its start to its goal would cross.
  EXPECT_THAT(directions_of(kGate, through({{300, 250}, {450, 298}, {450, 302}, {300, 350}})),
              IsEmpty());
}

TEST(Lines, CountAJitteringBoxOnce) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    std::vector<Point> path(6, {300, 300});
    path.front().y = 250;
    path.push_back({300, 350});
    EXPECT_THAT(directions_of(kGate, jittering(through(path), seed)), ElementsAre(Direction::In));
    path.back().y = 250;
    EXPECT_THAT(directions_of(kGate, jittering(through(path), seed)), IsEmpty());
    // One that is first seen on the line has come from neither side.
    path.front().y = 300;
    EXPECT_THAT(directions_of(kGate, jittering(through(path), seed)), IsEmpty());
  }
}

TEST(Lines, CountOneThatIsGoneRightAfter) {
  const Walk fast = [](int frame) {
    return frame < 3 ? std::optional(Point{300, 150.0F + 100 * frame}) : std::nullopt;
  };
  EXPECT_THAT(directions_of(kGate, fast), ElementsAre(Direction::In));
}

TEST(Lines, TakeNoGuessForACrossing) {
  const Walk walk = through({{300, 250}, {300, 350}});
  EXPECT_THAT(events_of(kGate, scene_of(walk, 50, /*is_predicted=*/true)), IsEmpty());
}

TEST(Zones, TimeAStayFromEdgeToEdge) {
  const Walk walk = through({{100, 300}, {300, 300}, {300, 300}, {300, 300}, {500, 300}});
  const std::vector<Event> events = events_of(kYard, scene_of(walk, 60));
  ASSERT_EQ(events.size(), 2);
  EXPECT_EQ(events[0].occupancy, 1);
  EXPECT_EQ(events[1].occupancy, 0);
  EXPECT_EQ(events[1].label, "person");
  EXPECT_NEAR(events[1].dwell_seconds, 3, 0.15);
}

TEST(Zones, CountAJitteringBoxOnce) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::vector<Point> path(8, {200, 300});
    path.front().x = path.back().x = 100;
    path[3].x = 250;
    EXPECT_THAT(directions_of(kYard, jittering(through(path), seed)),
                ElementsAre(Direction::In, Direction::Out))
        << seed;
  }
}

TEST(Zones, OutlastAShortOcclusionAndEndAStayWhereItWasLastSeen) {
  const Walk hidden = [](int frame) {
    return frame < 10 || (frame >= 25 && frame <= 40) ? std::optional(Point{300, 300})
                                                      : std::nullopt;
  };
  const std::vector<Event> events = events_of(kYard, scene_of(hidden, 100));
  ASSERT_EQ(events.size(), 2);
  EXPECT_DOUBLE_EQ(events[1].dwell_seconds, 4);
}

TEST(Zones, EndEachStayAtAnOutageButNotBetweenASlowStreamsFrames) {
  const auto events_with = [](const std::function<bool(std::int64_t)>& is_kept) {
    const auto filter = [is_kept](const Sample& sample) { return is_kept(sample.frame()); };
    return events_of(kYard, scene_of(through({{300, 300}}), 300).add({}, filter));
  };
  const std::vector<Event> events =
      events_with([](auto frame) { return frame <= 10 || frame > 200; });
  ASSERT_EQ(events.size(), 3);
  EXPECT_DOUBLE_EQ(events[1].dwell_seconds, 1);
  EXPECT_EQ(events_with([](auto frame) { return frame % 50 == 0; }).size(), 1);
}

TEST(Zones, MayBeConcaveAndReachTheFramesEdge) {
  const Regions cup{
      .zones = {
          {"cup",
           {{0, 0}, {0.25, 0}, {0.25, 0.75}, {0.75, 0.75}, {0.75, 0}, {1, 0}, {1, 1}, {0, 1}}}}};
  EXPECT_THAT(directions_of(cup, through({{320, 200}})), IsEmpty());
  EXPECT_THAT(directions_of(cup, through({{320, 480}})), ElementsAre(Direction::In));
}

TEST(Regions, AreRefusedWhileARunGoesOnWithItsOwn) {
  Graph graph = scene_of(through({{300, 300}}), FrameSource::kEndless);
  auto run = build_on(open_cpu(), graph.add(nodes::Count{kYard}).add(nodes::Output()));
  run.pull();
  Regions bad = kGate;
  bad.lines[0].classes = {"horse"};
  EXPECT_THAT([&] { run.set_regions(bad); }, fails_with("misconfig.option", "horse"));
  EXPECT_THAT([&] { run.add_stream({"rtsp://camera/"}); }, fails_with("misconfig.graph"));
  EXPECT_EQ(run.stats().counts.at(0).name, "yard");

  run.set_regions(kGate);
  while (run.pull().sample.counts()[0].name != "gate") {
  }
  EXPECT_EQ(run.stats().counts.size(), 1);
}

}  // namespace
}  // namespace zerohop::testing
