// Each device's form of the flow jobs, against their own formulas on the host.

#include <algorithm>
#include <random>

#include "kernels/flow/corners.hpp"
#include "kernels/flow/follow.hpp"
#include "kernels/map/mappers.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace zerohop::testing {
namespace {

using namespace flow;
using Bytes = std::vector<std::uint8_t>;

constexpr int kLevels = 4;

/// What Mappers does, by each job's formula alone.
struct Formulas {
  template <class Job>
  void enqueue(const Job& job) const {
    for (std::int64_t cell = 0; cell < job.grid.cells(); ++cell) {
      job.run(cell / job.grid.columns, cell % job.grid.columns);
    }
  }

  void enqueue(const FollowPoints& job) const {
    Patch patch{};
    const Window<ColumnsInTurn> window{{}, patch, job.side};
    for (int row = 0; row < job.grid.cells(); ++row) {
      const Feature feature = job.feature_in(row);
      job.store(row, feature, job.follow(window, feature));
    }
  }
};

template <class Work>
Pyramid build(const Work& work, const Image& image, std::uint8_t* memory, int window) {
  const Pyramid pyramid(memory, image.size(), kLevels, window);
  work.enqueue(MakeGrey{pyramid.levels[0].grid(), image.view(), pyramid.levels[0]});
  for (int level = 1; level < pyramid.count; ++level) {
    work.enqueue(
        Halve{pyramid.levels[level].grid(), pyramid.levels[level - 1], pyramid.levels[level]});
  }
  return pyramid;
}

Bytes room_for(const Image& image) {
  return Bytes(Pyramid(nullptr, image.size(), kLevels, 1).bytes);
}

/// Blotches of many sizes and of full contrast, which make the largest sums.
Image blotches(Size size, int shift) {
  const Image image = noise_image(Layout::Gray, size, 1);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const int side = 2 + y / 24;
      std::minstd_rand random(1 + (x + shift + 99) / side * 7919 +
                              (y - shift + 99) / side * 104729);
      random.discard(3);
      std::uint8_t& level = image.view().channels[0].at(x, y);
      level = x < 40 ? 90 : (random() % 2 == 0 ? 255 - level / 32 : level / 32);
    }
  }
  return image;
}

class Flow : public DeviceTest {
 protected:
  using Work = Mappers<MakeGrey, Halve, RankCorners, FollowPoints>;
};

TEST_P(Flow, PyramidsAndCornersAreThoseOfTheFormulas) {
  const Work work(queue());
  std::vector<Image> images = awkward_images();
  images.push_back(blotches({333, 201}, 0));
  for (const Image& image : images) {
    Bytes plain = room_for(image);
    const Buffer memory = upload(plain);
    const Image there = on_device(queue(), image);
    const Pyramid expected = build(Formulas(), image, plain.data(), 1);
    const Pyramid made = build(work, there, memory.as<std::uint8_t>(), 1);
    Bytes result = download<std::uint8_t>(memory);
    const Pyramid seen(result.data(), image.size(), kLevels, 1);
    for (int level = 0; level < expected.count; ++level) {
      const Plane& plane = expected.levels[level];
      for (int y = -kMargin; y < plane.size.height + kMargin; ++y) {
        ASSERT_TRUE(std::equal(plane.at(-kMargin, y), plane.at(plane.size.width + kMargin, y),
                               seen.levels[level].at(-kMargin, y)));
      }
    }

    const Grid pixels{image.size().height, image.size().width};
    for (const int cells : {1, 30, 5000}) {
      std::vector<Rank> ranks(cells);
      ranks[cells / 2] = cells > 1 ? CornerGrid::kTaken : 0;
      const Buffer ranked = upload(ranks);
      Formulas().enqueue(RankCorners{pixels, expected.levels[0],
                                     CornerGrid::over(image.size(), cells, ranks.data()), 12});
      work.enqueue(RankCorners{pixels, made.levels[0],
                               CornerGrid::over(image.size(), cells, ranked.as<Rank>()), 12});
      ASSERT_EQ(download<Rank>(ranked), ranks);
    }
  }
}

constexpr int kPoints = 301;

/// A frame's state and results, in one block.
struct Rows {
  std::array<Feature, kPoints> features;
  std::array<Point, kPoints> points;
  std::array<Point, kPoints> previous;
  std::array<float, kPoints> residuals;
  std::array<int, kPoints> ids;
  std::array<PointStatus, kPoints> status;
};

FollowPoints following(const Pyramid& before, const Pyramid& now, int side, Rows* rows) {
  return {.grid = {1, kPoints},
          .before = before,
          .now = now,
          .side = side,
          .max_residual = 30,
          .features = rows->features.data(),
          .to_source = {{0, 0}, {1, 1}},
          .rows = {rows->points.data(), rows->previous.data(), rows->status.data(),
                   rows->residuals.data(), rows->ids.data()}};
}

TEST_P(Flow, PointsGoWhereTheFormulasTakeThem) {
  const Work work(queue());
  const Size size{333, 201};
  const std::array images{blotches(size, 0), blotches(size, 2)};
  const std::array there{on_device(queue(), images[0]), on_device(queue(), images[1])};
  std::mt19937 random(3);
  std::uniform_real_distribution<float> share;
  for (const int side : {5, 15, 21, kWidestWindow}) {
    std::vector<Rows> rows(1);
    for (int row = 1; row < kPoints; ++row) {
      rows[0].features[row] = {
          {share(random) * size.width - 0.5F, share(random) * size.height - 0.5F}, row};
    }
    std::array plain{room_for(images[0]), room_for(images[1])};
    const std::array memory{upload(plain[0]), upload(plain[1]), upload(rows)};
    Formulas().enqueue(following(build(Formulas(), images[0], plain[0].data(), side),
                                 build(Formulas(), images[1], plain[1].data(), side), side,
                                 rows.data()));
    work.enqueue(following(build(work, there[0], memory[0].as<std::uint8_t>(), side),
                           build(work, there[1], memory[1].as<std::uint8_t>(), side), side,
                           memory[2].as<Rows>()));

    const Rows seen = download<Rows>(memory[2]).front();
    EXPECT_EQ(seen.points, rows[0].points);
    EXPECT_EQ(seen.residuals, rows[0].residuals);
    EXPECT_EQ(seen.status, rows[0].status);
    EXPECT_GT(std::ranges::count(seen.status, PointStatus::Tracked), kPoints / 3);
    EXPECT_GT(std::ranges::count(seen.status, PointStatus::Lost), 5);
  }
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Flow);

}  // namespace
}  // namespace zerohop::testing
