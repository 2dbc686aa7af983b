#include <algorithm>

#include "scene.hpp"
#include "support/checks.hpp"

namespace zerohop::testing {
namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr int kPerson = 0;
constexpr int kCar = 2;
constexpr int kTruck = 7;

class Tracking : public DeviceTest {
 protected:
  std::vector<Objects> track(const Scene& scene, const TrackOptions& options = {}) const {
    return track_on(queue(), scene, options).frames;
  }

  /// The first frame with a result, when `later` is detected from frame 1 on.
  int frames_to_confirm(const Object& later) const {
    const auto frames = track(film(30, [&](int f) { return f == 0 ? Objects{} : Objects{later}; }));
    return static_cast<int>(std::ranges::find_if_not(frames, &Objects::empty) - frames.begin());
  }
};

TEST_P(Tracking, GivesAFirstFrameItsConfidentObjectsAtOnce) {
  const Scene image{{.detections = {at(100, 300, 0.25F), at(300, 300, 0.2F), at(500)}}};

  EXPECT_THAT(track(image)[0], ElementsAre(with_id(1, at(100, 300, 0.25F)), with_id(2, at(500))));
}

TEST_P(Tracking, ConfirmsLaterObjectsByTheirEvidence) {
  EXPECT_EQ(frames_to_confirm(at(100, 300, 0.9F)), 2);
  EXPECT_EQ(frames_to_confirm(at(100, 300, 0.26F)), 5);
  EXPECT_EQ(frames_to_confirm(at(100, 300, 0.24F)), 30);
}

TEST_P(Tracking, SpendsNoIdOnAFlicker) {
  const auto frames = track(film(20, [](int f) {
    if (f >= 18) {
      return Objects{at(600)};
    }
    return f % 3 == 1 ? Objects{at(100, 300, 1.0F)} : Objects{};
  }));

  EXPECT_THAT(std::span(frames).first(19), Each(IsEmpty()));
  EXPECT_THAT(frames[19], ElementsAre(with_id(1, at(600))));
}

TEST_P(Tracking, IsSlowToConfirmABoxWithinAMuchBetterOne) {
  const Object part{{105, 300, 145, 350}, 0.4F};
  const auto frames =
      track(film(30, [&](int f) { return f == 0 ? Objects{at(100)} : Objects{at(100), part}; }));

  EXPECT_THAT(frames[10], SizeIs(1));
  EXPECT_THAT(frames[29], SizeIs(2));
}

TEST_P(Tracking, ContinuesATrackWithWeakDetectionsDownToTheWeakestScore) {
  const Scene fading = film(20, [](int f) { return Objects{at(100, 300, f == 0 ? 0.9F : 0.15F)}; });

  EXPECT_THAT(track(fading).back(), ElementsAre(with_id(1, at(100, 300, 0.15F))));
  EXPECT_THAT(track(fading, {.weakest_score = 0.2F}).back(), IsEmpty());
}

TEST_P(Tracking, FindsNoLostTrackWithAWeakDetection) {
  Scene scene = film(20, [](int f) { return Objects{at(100, 300, f == 0 ? 0.9F : 0.15F)}; });
  scene[1].detections.clear();

  EXPECT_THAT(track(scene).back(), IsEmpty());
}

TEST_P(Tracking, MatchesStrongDetectionsBeforeWeakOnesThatFitBetter) {
  const auto frames = track(film(2, [](int f) {
    return f == 0 ? Objects{at(100)} : Objects{at(100, 300, 0.2F), at(128, 300, 0.3F)};
  }));

  EXPECT_THAT(frames[1], ElementsAre(with_id(1, at(128, 300, 0.3F))));
}

TEST_P(Tracking, GivesATrackToTheBestClaimAndLetsTheLoserClaimAgain) {
  // Both detections fit track 1 best.
  const auto frames = track(film(
      2, [](int f) { return f == 0 ? Objects{at(100), at(130)} : Objects{at(112), at(101)}; }));

  EXPECT_THAT(frames[1], ElementsAre(with_id(1, at(101)), with_id(2, at(112))));
}

TEST_P(Tracking, KeepsTheIdsOfObjectsThatCross) {
  const auto frames =
      track(film(40, [](int f) { return Objects{at(100 + 10 * f), at(500 - 10 * f)}; }));

  EXPECT_THAT(frames[39], ElementsAre(with_id(1, at(490)), with_id(2, at(110))));
}

TEST_P(Tracking, PredictsByTimestampAcrossDroppedFrames) {
  Scene scene = film(30, [](int f) { return Objects{at(100 + 15 * f)}; });
  scene.erase(scene.begin() + 10, scene.begin() + 29);
  // This is where counting frames would look for it.
  scene.back().detections.push_back(at(250));

  EXPECT_THAT(track(scene).back(), ElementsAre(with_id(1, at(535))));
}

TEST_P(Tracking, AsksForMoreOverlapAfterAMissedFrame) {
  const auto jump_after = [&](const Objects& before) {
    Scene scene = film(10, [](int f) { return Objects{at(f < 9 ? 100 : 133)}; });
    scene[8].detections = before;
    return track(scene, {.max_predicted_seconds = 0}).back();
  };

  EXPECT_THAT(jump_after({at(100)}), ElementsAre(with_id(1, at(133))));
  EXPECT_THAT(jump_after({}), IsEmpty());
}

TEST_P(Tracking, PredictsBoxesThroughAShortOcclusion) {
  const Scene scene =
      film(40, [](int f) { return f < 20 || f == 39 ? Objects{at(100 + 5 * f)} : Objects{}; });
  const auto frames = track(scene);

  for (int f = 20; f < 26; ++f) {
    ASSERT_THAT(ids_of(frames[f]), ElementsAre(1));
    EXPECT_TRUE(frames[f][0].predicted);
    EXPECT_NEAR(frames[f][0].box.x1, 100 + 5 * f, 2);
  }
  EXPECT_THAT(frames[26], IsEmpty());
  EXPECT_THAT(frames[39], ElementsAre(with_id(1, at(295))));
  EXPECT_THAT(track(scene, {.max_predicted_seconds = 0})[20], IsEmpty());
}

TEST_P(Tracking, ForgetsAnObjectThatIsLostForTooLong) {
  const Scene scene =
      film(30, [](int f) { return f < 5 || f > 25 ? Objects{at(100)} : Objects{}; });

  EXPECT_THAT(ids_of(track(scene, {.max_lost_seconds = 1}).back()), ElementsAre(1));
  EXPECT_THAT(ids_of(track(scene, {.max_lost_seconds = 0.5F}).back()), ElementsAre(2));
}

TEST_P(Tracking, ClipsAPredictedBoxAndDropsItOnceItHasLeft) {
  const auto frames = track(
      film(26, [](int f) { return f < 20 ? Objects{at(1230 - 15 * (19 - f) - 2)} : Objects{}; }));

  ASSERT_THAT(frames[20], SizeIs(1));
  EXPECT_EQ(frames[20][0].box.x2, 1280);
  EXPECT_THAT(frames[22], IsEmpty());
}

TEST_P(Tracking, TakesVelocityFromTheFreeEdgeAtTheBorder) {
  // A long vehicle drives in, and is missed while its tail is still outside.
  const auto frames = track(film(25, [](int f) {
    return f < 20 ? Objects{{{0, 300, 100.0F + 10 * f, 400}, 0.9F}} : Objects{};
  }));

  ASSERT_THAT(frames[24], SizeIs(1));
  EXPECT_NEAR(frames[24][0].box.x2, 340, 3);
}

TEST_P(Tracking, SmoothsAFlickeringClassAndFollowsALastingChange) {
  const auto frames = track(film(60, [](int f) {
    const int stranger = f % 8 == 3 ? kTruck : 1'000'000 + f;
    return Objects{at(100 + f, 300, 0.8F, f >= 40 ? kTruck : f % 4 == 3 ? stranger : kCar)};
  }));

  for (int f = 0; f < 40; ++f) {
    EXPECT_THAT(frames[f], ElementsAre(with_id(1, at(100 + f, 300, 0.8F, kCar))));
  }
  EXPECT_THAT(frames[59], ElementsAre(with_id(1, at(159, 300, 0.8F, kTruck))));
}

TEST_P(Tracking, MakesOneTrackOfAnObjectReportedUnderTwoClasses) {
  const auto frames = track(film(20, [](int f) {
    return Objects{at(102, 300, f % 3 == 2 ? 0.7F : 0.5F, kTruck), at(100, 300, 0.6F, kCar)};
  }));

  for (const Objects& objects : frames) {
    ASSERT_THAT(ids_of(objects), ElementsAre(1));
    EXPECT_EQ(objects[0].class_id, kCar);
  }
}

TEST_P(Tracking, KeepsACarsIdFromAPersonInFrontOfIt) {
  const Object car{{80, 300, 180, 400}, 0.9F, kCar};
  const Object person = at(100, 300, 0.9F, kPerson);
  const auto frames =
      track(film(20, [&](int f) { return f < 5 || f == 19 ? Objects{car} : Objects{person}; }));

  EXPECT_THAT(frames[18], ElementsAre(with_id(2, person)));
  EXPECT_THAT(frames[19], Contains(with_id(1, car)));
}

TEST_P(Tracking, FollowsACameraThatJumpsFurtherThanABoxIsWide) {
  const auto row_at = [](float x) {
    return Objects{at(x, 100), at(x + 300, 200), at(x + 500, 400), at(x + 800, 300)};
  };
  Scene scene = film(11, [&](int f) { return row_at(f < 10 ? 100 : 180); });
  // The last of them is hidden during the jump, and a caption stays where it is.
  scene[10].detections.pop_back();
  for (Shot& shot : scene) {
    shot.detections.push_back(at(600, 600));
  }
  const Objects after = track(scene).back();

  ASSERT_THAT(ids_of(after), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_EQ(after[0], with_id(1, at(180, 100)));
  EXPECT_NEAR(after[3].box.x1, 980, 1);
  EXPECT_EQ(after[4], with_id(5, at(600, 600)));
}

TEST_P(Tracking, LeavesOutStraysOnlyWhenAsked) {
  const Scene belt = film(30, [](int f) {
    const float x = 300 + 4 * f;
    return Objects{at(x, 0), at(x, 150), at(600 - 4 * f, 300), at(x, 450)};
  });

  EXPECT_THAT(ids_of(track(belt).back()), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(ids_of(track(belt, {.max_stray_speed = 1}).back()), ElementsAre(1, 2, 4));
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Tracking);

}  // namespace
}  // namespace zerohop::testing
