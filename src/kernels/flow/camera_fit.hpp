#pragma once

#include "core/box_math.hpp"
#include "kernels/flow/similarity.hpp"
#include "kernels/team/teams.hpp"
#include "zerohop/motion_nodes.hpp"

namespace zerohop::flow {

/// Tries the motions of a fixed series of pairs of points, takes the one that most points agree
/// with, and fits it to those by least squares.
struct FitCamera {
  static constexpr int kTeams = 1;
  static constexpr int kGuesses = 128;

  enum Moment { Count, FromX, FromY, ToX, ToY, FromSquares, Along, Across, Moments };

  struct Scratch {
    std::array<Similarity, kGuesses> guesses;
    std::array<std::int64_t, Moments> moments;
    Rank best;
    Similarity fit;
    int inliers;
  };

  const Point* previous = nullptr;
  const Point* points = nullptr;
  const nodes::PointStatus* status = nullptr;
  int rows = 0;
  /// In pixels.
  float tolerance = 0;
  Scratch* scratch = nullptr;
  /// With room for each row.
  int* tracked = nullptr;
  float* matrix = nullptr;
  int* inliers = nullptr;

  template <class Team>
  ZEROHOP_SHARED void run(Team& team, Share /*share*/) const {
    constexpr int kFewest = 6;
    const int count = team.select(
        rows, tracked, [&](int row) { return status[row] == nodes::PointStatus::Tracked; });
    if (count >= kFewest) {
      guess(team, count);
      fit(team, count);
      fit(team, count);
    }
    team.for_each(1, [&](int) {
      const bool is_agreed = count >= kFewest && scratch->inliers >= greater(kFewest, count / 4) &&
                             scratch->fit.is_plausible();
      (is_agreed ? scratch->fit : Similarity()).write(matrix);
      *inliers = is_agreed ? scratch->inliers : 0;
    });
  }

 private:
  /// From 1 for a point that lies where the motion puts it, to 0 at the tolerance and beyond.
  ZEROHOP_SHARED float agreement(const Similarity& motion, int row) const {
    const Vector expected = motion.moved({previous[row].x, previous[row].y});
    const float miss = squared_distance(expected, {points[row].x, points[row].y});
    return greater(0.0F, 1 - miss / square(tolerance));
  }

  template <class Team>
  ZEROHOP_SHARED void guess(Team& team, int count) const {
    team.for_each(kGuesses, [&](int index) {
      // Two irrational steps, so that the pairs are spread evenly.
      const auto pick = [&](std::uint32_t step) {
        return tracked[std::uint64_t{step * (index + 1)} * count >> 32];
      };
      const int one = pick(0xC13FA9A9);
      const int other = pick(0x91E10DA5);
      scratch->guesses[index] =
          Similarity::between(previous[one], previous[other], points[one], points[other]);
      if (index == 0) {
        scratch->best = 0;
      }
    });
    constexpr float kFullVote = 256;
    const auto vote = [&](int index, int item) {
      return static_cast<int>(kFullVote * agreement(scratch->guesses[index], tracked[item]));
    };
    team.fold_rows(kGuesses, count, Sum{}, vote, [&](int index, int votes) {
      team.raise(scratch->best, rank_of(votes / kFullVote / count, index));
    });
    team.for_each(1, [&](int) { scratch->fit = scratch->guesses[index_in(scratch->best)]; });
  }

  /// In whole steps of a pixel, so that the sums do not depend on their order.
  static constexpr int kSteps = 128;

  ZEROHOP_SHARED std::int64_t term(int moment, int row) const {
    const auto steps = [](float pixels) {
      constexpr float kFarthest = 1 << 15;
      return static_cast<std::int64_t>(std::rint(within(pixels, -kFarthest, kFarthest) * kSteps));
    };
    const std::int64_t x = steps(previous[row].x);
    const std::int64_t y = steps(previous[row].y);
    const std::int64_t u = steps(points[row].x);
    const std::int64_t v = steps(points[row].y);
    const std::array<std::int64_t, Moments> terms{
        1, x, y, u, v, x * x + y * y, x * u + y * v, x * v - y * u};
    return terms[moment];
  }

  template <class Team>
  ZEROHOP_SHARED void fit(Team& team, int count) const {
    const auto of_inlier = [&](int moment, int item) -> std::int64_t {
      return agreement(scratch->fit, tracked[item]) > 0 ? term(moment, tracked[item]) : 0;
    };
    team.fold_rows(Moments, count, Sum{}, of_inlier,
                   [&](int moment, std::int64_t sum) { scratch->moments[moment] = sum; });
    team.for_each(1, [&](int) {
      scratch->inliers = static_cast<int>(scratch->moments[Count]);
      const auto mean = [&](int moment) {
        return static_cast<double>(scratch->moments[moment]) / greater(scratch->inliers, 1);
      };
      const double x = mean(FromX);
      const double y = mean(FromY);
      const double u = mean(ToX);
      const double v = mean(ToY);
      const double spread = greater(mean(FromSquares) - x * x - y * y, 1.0);
      const double cosine = (mean(Along) - x * u - y * v) / spread;
      const double sine = (mean(Across) - x * v + y * u) / spread;
      scratch->fit = {static_cast<float>(cosine),
                      static_cast<float>(sine),
                      {static_cast<float>((u - cosine * x + sine * y) / kSteps),
                       static_cast<float>((v - sine * x - cosine * y) / kSteps)}};
    });
  }
};

}  // namespace zerohop::flow
