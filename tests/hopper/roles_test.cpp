#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include <gtest/gtest.h>

#include "hopper/worker_model.hpp"

namespace zerohop::testing {
namespace {

using namespace native;
using namespace native::hopper;

constexpr int kHopperProcessors = 132;

int swept(const Sweep& sweep, int extent) {
  const int span = (sweep.size - 1) * sweep.dilation + 1;
  return (extent + sweep.pad_before + sweep.pad_after - span) / sweep.stride + 1;
}

Problem make_problem(int batch, int depth_bytes, int filters, int height, int width,
                     const Window& window) {
  return {
      batch, depth_bytes, height, width, filters, swept(window.y, height), swept(window.x, width),
      window};
}

Window square(int size, int stride) {
  const Sweep sweep{size, stride, 1, size / 2, size / 2};
  return {sweep, sweep};
}

ByteLayer with_noise(const Problem& problem, std::mt19937& random) {
  const auto noise = [&](int count) {
    std::vector<std::int8_t> bytes(count);
    std::ranges::generate(bytes, [&] { return static_cast<std::int8_t>(random()); });
    return bytes;
  };
  return {problem,
          noise(problem.batch * problem.input_height * problem.input_width * problem.depth_bytes),
          noise(problem.filters * problem.window.taps() * problem.depth_bytes)};
}

std::vector<int> convolve_plainly(const ByteLayer& layer) {
  const Problem& problem = layer.problem;
  const auto& [down, across] = problem.window;
  const int depth = problem.depth_bytes;
  std::vector<int> sums(problem.batch * problem.height * problem.width * problem.filters);
  for (int at = 0; at < std::ssize(sums); ++at) {
    const int pixel = at / problem.filters;
    const int item = pixel / (problem.width * problem.height);
    for (int tap = 0; tap < problem.window.taps(); ++tap) {
      const int y = down.source(pixel / problem.width % problem.height, tap / across.size);
      const int x = across.source(pixel % problem.width, tap % across.size);
      if (y >= 0 && y < problem.input_height && x >= 0 && x < problem.input_width) {
        const std::int8_t* const values =
            &layer.input[((item * problem.input_height + y) * problem.input_width + x) * depth];
        const int first = (at % problem.filters * problem.window.taps() + tap) * depth;
        sums[at] += std::inner_product(values, values + depth, &layer.weights[first], 0);
      }
    }
  }
  return sums;
}

void expect_right_sums(const ByteLayer& layer, const Schedule& schedule, unsigned seed) {
  // Not EXPECT_EQ, which would print them all.
  EXPECT_TRUE(run_on_model(layer, schedule, seed) == convolve_plainly(layer));
}

TEST(HopperModel, EveryTileSizeGivesThePlainSums) {
  std::mt19937 random(1);
  for (const TileSize& size : kTileSizes) {
    SCOPED_TRACE(::testing::Message() << size.blocks << " blocks of " << size.filters);
    const ByteLayer layer =
        with_noise(make_problem(1, 48, size.filters + 8, 11, 9, square(3, 1)), random);
    const std::optional<Schedule> schedule =
        make_schedule(layer.problem, {size, 1, size.blocks, 64}, 1);
    expect_right_sums(layer, schedule.value_or(Schedule{}), random());
  }
}

TEST(HopperModel, RandomLayersGiveThePlainSumsInAnyOrderOfThreads) {
  std::mt19937 random(GTEST_FLAG_GET(random_seed));
  const auto from = [&](int low, int high) {
    return low + static_cast<int>(random() % (high - low + 1));
  };
  const auto any_sweep = [&] {
    return Sweep{from(1, 3), from(1, 2), from(1, 2), from(0, 2), from(0, 2)};
  };
  std::set<bool> kept_weights;
  for (int round = 0; round < 60; ++round) {
    SCOPED_TRACE(round);
    const Window window =
        round % 3 == 0 ? Window{any_sweep(), any_sweep()} : square(round % 3 * 2 - 1, from(1, 2));
    const ByteLayer layer = with_noise(make_problem(from(1, 3), 16 * from(1, 12), 8 * from(1, 14),
                                                    from(5, 24), from(5, 24), window),
                                       random);
    // So few that each has many tiles, and its rings go round.
    const int processors = from(1, 3);
    const std::vector<Variant> variants = rank_variants(layer.problem, processors);
    ASSERT_GE(variants.size(), 8);
    const Schedule schedule =
        make_schedule(layer.problem, variants[from(0, 7)], processors).value_or(Schedule{});
    kept_weights.insert(schedule.keeps_weights);
    expect_right_sums(layer, schedule, random());
  }
  EXPECT_EQ(kept_weights.size(), 2);
}

TEST(HopperModel, TheSmallestRingsDoNotDeadlock) {
  std::mt19937 random(2);
  const ByteLayer layer = with_noise(make_problem(2, 160, 16, 20, 20, square(3, 2)), random);
  Schedule schedule = make_schedule(layer.problem, {{32, 1}, 1, 1, 64}, 1).value_or(Schedule{});
  schedule.keeps_weights = false;
  schedule.patch_ring.slots = 2;
  schedule.weight_ring.slots = 2;
  expect_right_sums(layer, schedule, 0);

  schedule.weight_ring.slots = 1;
  EXPECT_THROW(run_on_model(layer, schedule, 0), std::logic_error);
}

TEST(HopperRanking, LeadsWithTilesThatWasteLittleOfUsualLayers) {
  for (const auto& [channels, side] :
       {std::pair{48, 256}, {96, 128}, {192, 64}, {288, 32}, {64, 80}, {128, 40}}) {
    SCOPED_TRACE(channels);
    const Problem problem = make_problem(16, 2 * channels, channels, side, side, square(3, 1));
    const Variant best = rank_variants(problem, kHopperProcessors).at(0);
    const Schedule schedule = make_schedule(problem, best, kHopperProcessors).value_or(Schedule{});
    EXPECT_LT(schedule.tiles * best.size.blocks * 64 * best.size.filters,
              1.15 * 16 * side * side * channels);
  }
}

TEST(HopperRanking, OffersNothingForAWindowBeyondItsTables) {
  EXPECT_TRUE(rank_variants(make_problem(1, 32, 16, 30, 30, square(9, 1)), 1).empty());
  EXPECT_TRUE(rank_variants(make_problem(1, 32, 16, 30, 30, square(3, 3)), 1).empty());
}

}  // namespace
}  // namespace zerohop::testing
