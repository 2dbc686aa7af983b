#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include <gmock/gmock.h>

#include "core/implementations.hpp"
#include "kernels/boxes/box_decoder.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;
using Table = std::vector<std::vector<float>>;

constexpr Size kInput{640, 640};

struct Case {
  /// Each item has a row for each candidate: four box columns, then the scores.
  std::vector<Table> items;
  Head head{.classes = 2, .input = kInput};
  Selection selection{.threshold = 0.25F, .confidence = 0.25F, .iou = 0.5F, .max_objects = 300};
  std::vector<int> class_ids{0, 1};
  Placement placement{0, 0, kInput};
  Size image = kInput;
  /// When unset, the whole image.
  std::optional<Box> region;
};

class Boxes : public DeviceTest {
 protected:
  /// The outputs lie column by column, as YOLOv8's do.
  template <class T = float>
  std::vector<std::vector<Object>> decode(Case test) {
    const auto rows = std::ssize(test.items[0]);
    const auto columns = std::ssize(test.items[0][0]);
    std::vector<T> values;
    for (const Table& item : test.items) {
      for (int index = 0; index < rows * columns; ++index) {
        values.push_back(static_cast<T>(item[index % rows][index / rows]));
      }
    }
    const Buffer output = upload(values);
    test.head.candidates = static_cast<int>(rows);
    test.head.boxes = {output.data(), sizeof(T) == 2, rows * columns, 1, rows};
    test.head.scores = test.head.boxes;
    test.head.scores.data = output.as<T>() + 4 * rows;

    const Box whole{0, 0, static_cast<float>(test.image.width),
                    static_cast<float>(test.image.height)};
    std::vector<Buffer> lists;
    std::vector<ResultJob> jobs;
    while (jobs.size() < test.items.size()) {
      lists.push_back(
          device().allocate(ObjectList::bytes_for(test.selection.max_objects), Purpose::Boundary));
      jobs.push_back({{test.placement, test.region.value_or(whole), test.image},
                      ObjectList::in(lists.back())});
    }
    const auto decoder = make_on<BoxDecoder>(
        queue(), {test.head, test.selection, test.class_ids, static_cast<int>(jobs.size())});
    // Twice, so that anything left over from a batch would show.
    decoder->enqueue(jobs);
    decoder->enqueue(jobs);

    std::vector<std::vector<Object>> results;
    for (const Buffer& list : lists) {
      const Buffer host = to_host(list);
      const std::span<const Object> objects = ObjectList::in(host).objects();
      results.emplace_back(objects.begin(), objects.end());
    }
    return results;
  }
};

/// Greedy suppression as textbooks give it: each kept box strikes out the weaker ones that it
/// overlaps. Whole-number boxes and an IoU of one half keep the arithmetic exact.
std::vector<Object> textbook_nms(const Table& rows, const Selection& selection) {
  std::vector<Object> waiting;
  for (const std::vector<float>& row : rows) {
    const Box box{row[0] - row[2] / 2, row[1] - row[3] / 2, row[0] + row[2] / 2,
                  row[1] + row[3] / 2};
    if (std::max(row[4], row[5]) > selection.threshold) {
      waiting.push_back({box, std::max(row[4], row[5]), row[5] > row[4] ? 1 : 0});
    }
  }
  std::ranges::stable_sort(waiting, std::greater<>(), &Object::score);
  std::vector<Object> kept;
  while (!waiting.empty() && std::ssize(kept) < selection.max_objects) {
    const Object best = kept.emplace_back(waiting.front());
    std::erase_if(waiting, [&](const Object& other) {
      const Box& a = best.box;
      const Box& b = other.box;
      const double shared = std::max(0.0F, std::min(a.x2, b.x2) - std::max(a.x1, b.x1)) *
                            std::max(0.0F, std::min(a.y2, b.y2) - std::max(a.y1, b.y1));
      return (selection.agnostic || other.class_id == best.class_id) &&
             3 * shared > a.width() * a.height() + b.width() * b.height();
    });
  }
  return kept;
}

/// Scores come in steps of 1/64, so many tie.
Table crowd(int count, int passing, std::mt19937& random) {
  const auto whole = [&](int least, int most) {
    return static_cast<float>(least + random() % (most - least + 1));
  };
  Table rows;
  for (int index = 0; index < count; ++index) {
    const int best = index < passing ? 64 : 16;
    rows.push_back({whole(60, 580), whole(60, 580), 2 * whole(10, 60), 2 * whole(10, 60),
                    whole(0, best) / 64, whole(0, best) / 64});
  }
  std::ranges::shuffle(rows, random);
  return rows;
}

TEST_P(Boxes, EqualTextbookSuppressionAtAnyCount) {
  std::mt19937 random(1);
  Case test;
  for (const int passing : {0, 1, 2, 40, 600, 3000, 6000}) {
    test.items.push_back(crowd(6000, passing, random));
  }
  for (const auto& [agnostic, most] : {std::pair{false, 5000}, {true, 5000}, {false, 17}}) {
    test.selection.agnostic = agnostic;
    test.selection.max_objects = most;
    const auto results = decode(test);
    for (std::size_t item = 0; item < test.items.size(); ++item) {
      EXPECT_TRUE(results[item] == textbook_nms(test.items[item], test.selection))
          << "item " << item << ", at most " << most;
    }
    EXPECT_TRUE(decode<Half>(test) == results);
  }
}

TEST_P(Boxes, ABatchLargerThanOneLaunchKeepsItsItemsApart) {
  std::mt19937 random(2);
  Case test;
  while (test.items.size() < 70) {
    test.items.push_back(crowd(50, 20, random));
  }
  const auto results = decode(test);
  for (std::size_t item = 0; item < test.items.size(); ++item) {
    EXPECT_TRUE(results[item] == textbook_nms(test.items[item], test.selection)) << item;
  }
}

TEST_P(Boxes, MapBackThroughThePaddingAndAreClipped) {
  const Case test{.items = {{{320, 320, 100, 50, 0.9F, 0}, {20, 150, 60, 40, 0, 0.8F}}},
                  .placement = {0, 140, {640, 360}},
                  .image = {1280, 720}};
  EXPECT_THAT(decode(test)[0],
              ElementsAre(Object{{540, 310, 740, 410}, 0.9F, 0}, Object{{0, 0, 100, 60}, 0.8F, 1}));
}

TEST_P(Boxes, AreClippedToTheRegionAndToTheFrame) {
  // The region reaches beyond the frame on the right, and both boxes reach into the padding.
  const Case test{.items = {{{20, 150, 60, 40, 0.9F, 0}, {600, 490, 60, 40, 0, 0.8F}}},
                  .placement = {0, 140, {640, 360}},
                  .image = {1300, 1000},
                  .region = Box{100, 50, 1380, 770}};
  EXPECT_THAT(decode(test)[0], ElementsAre(Object{{100, 50, 200, 110}, 0.9F, 0},
                                           Object{{1240, 710, 1300, 770}, 0.8F, 1}));
}

TEST_P(Boxes, UnwantedClassesAndNonNumbersAreDropped) {
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const float infinity = std::numeric_limits<float>::infinity();
  const Case test{.items = {{{50, 50, 20, 20, 0.9F, 0.5F},
                             {50, 50, 20, 20, 0.1F, 0.5F},
                             {nan, 50, 20, 20, 0, 0.9F},
                             {150, 50, infinity, 20, 0, 0.9F},
                             {250, 50, 20, 20, nan, nan},
                             {350, 50, 20, 20, 0, 0.25F}}},
                  .class_ids = {-1, 7}};
  EXPECT_THAT(decode(test)[0], ElementsAre(Object{{40, 40, 60, 60}, 0.5F, 7}));
}

TEST_P(Boxes, GridCellsAndObjectnessDecodeAsYoloxDefinesThem) {
  Case test{.items = {Table(8 * 4 + 4 * 2 + 2, std::vector<float>(7))}};
  test.head = {ScoreRule::Objectness, BoxRule::GridCells, {}, {}, 0, 2, {64, 32}};
  // Column 2, row 1 of the finest grid; column 1, row 0 of the coarsest.
  test.items[0][10] = {0.5F, 0.5F, 0, 0, 0.5F, 0.25F, 1};
  test.items[0][41] = {0.5F, 0.5F, 0, 0, 0.75F, 0.5F, 0};
  EXPECT_THAT(decode(test)[0],
              ElementsAre(Object{{16, 8, 24, 16}, 0.5F, 1}, Object{{32, 0, 64, 32}, 0.375F, 0}));
}

TEST_P(Boxes, SoftmaxCountsTheBackgroundButNeverReportsIt) {
  Case test{.items = {{{0.5F, 0.5F, 0.5F, 0.25F, std::log(1.0F), std::log(3.0F), std::log(6.0F)},
                       {0.5F, 0.5F, 0.5F, 0.25F, -90, -90, 90}}}};
  test.head.score_rule = ScoreRule::Softmax;
  test.head.box_rule = BoxRule::Fractions;
  const std::vector<Object> objects = decode(test)[0];
  ASSERT_EQ(objects.size(), 1);
  EXPECT_EQ(objects[0].class_id, 1);
  EXPECT_NEAR(objects[0].score, 0.3F, 1e-6F);
  EXPECT_EQ(objects[0].box, (Box{160, 240, 480, 400}));
}

TEST_P(Boxes, ALabelledRowWhoseNumberIsNoClassIsDropped) {
  Case test{.items = {{{10, 20, 30, 50, 0.5F, 1}, {10, 20, 30, 50, 0.25F, 0}}}};
  for (const float number : {2.0F, -1.0F, 1e30F, std::numeric_limits<float>::quiet_NaN()}) {
    test.items[0].push_back({100, 100, 200, 200, 0.9F, number});
  }
  test.head.score_rule = ScoreRule::Labelled;
  test.head.box_rule = BoxRule::Corners;
  EXPECT_THAT(decode(test)[0], ElementsAre(Object{{10, 20, 30, 50}, 0.5F, 1}));
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Boxes);

}  // namespace
}  // namespace zerohop::testing
