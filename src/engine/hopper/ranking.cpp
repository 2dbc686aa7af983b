#include <algorithm>
#include <utility>

#include "engine/hopper/schedule.hpp"

// A rough model of a multiprocessor, in clocks. It only orders the candidates; the tuner times
// them.

namespace zerohop::native::hopper {
namespace {

/// A product multiplies a block by two filters in each clock.
constexpr double kFiltersPerClock = 2;
constexpr double kSharedBytesPerClock = 128;
/// A multiprocessor's share of what the L2 cache gives.
constexpr double kCacheBytesPerClock = 28;
constexpr double kClocksPerStep = 30;
constexpr double kClocksPerResult = 0.15;

double estimate_clocks(const Schedule& schedule) {
  const Problem& problem = schedule.problem;
  const auto [filters, blocks] = schedule.variant.size;
  constexpr int kRows = kBlockSide * kBlockSide;

  const double product = std::max(filters / kFiltersPerClock,
                                  (kRows + filters) * kProductBytes / kSharedBytesPerClock);
  const int products = divide_up(problem.depth_bytes, kProductBytes) * problem.window.taps();
  const double multiplying = product * products * blocks + kClocksPerStep * schedule.steps();
  const double finishing = kClocksPerResult * kRows * blocks * filters;

  const double patch_rows =
      schedule.patch_count * schedule.tile_items * schedule.patch_height * schedule.patch_width;
  const double weight_bytes = 1.0 * schedule.steps() * schedule.weight_ring.slot_bytes;
  const int rounds = divide_up(schedule.tiles, schedule.workers);
  const double loading =
      (patch_rows * problem.depth_bytes + weight_bytes / (schedule.keeps_weights ? rounds : 1)) /
      kCacheBytesPerClock;

  // One team finishes its tile while the other multiplies.
  return rounds * std::max({multiplying, loading, (multiplying + finishing) / kTeams}) + finishing;
}

struct Ranked {
  Variant variant;
  double clocks;
  int patch_bytes;

  bool beats(const Ranked& other) const {
    return std::pair(clocks, patch_bytes) < std::pair(other.clocks, other.patch_bytes);
  }
};

std::optional<Ranked> best_arrangement(const Problem& problem, const TileSize& size, int row_bytes,
                                       int processors) {
  std::optional<Ranked> best;
  for (int across = 1; across <= size.blocks; across *= 2) {
    for (int down = 1; across * down <= size.blocks; down *= 2) {
      const Variant variant{size, across, down, row_bytes};
      if (const std::optional<Schedule> schedule = make_schedule(problem, variant, processors)) {
        const Ranked ranked{variant, estimate_clocks(*schedule), schedule->patch_bytes()};
        best = !best || ranked.beats(*best) ? ranked : best;
      }
    }
  }
  return best;
}

}  // namespace

std::vector<Variant> rank_variants(const Problem& problem, int processors) {
  std::vector<Ranked> found;
  for (const TileSize& size : kTileSizes) {
    for (const int row_bytes : {128, 64, 32}) {
      // Narrower rows would hold the whole pixel too, or wider ones would be fewer and as full.
      const bool is_too_wide = row_bytes > kProductBytes && problem.depth_bytes <= row_bytes / 2;
      const bool is_too_narrow = row_bytes == kProductBytes && problem.depth_bytes % 64 == 0;
      if (is_too_wide || is_too_narrow) {
        continue;
      }
      if (const auto ranked = best_arrangement(problem, size, row_bytes, processors)) {
        found.push_back(*ranked);
      }
    }
  }
  std::ranges::stable_sort(found, {}, &Ranked::clocks);
  std::vector<Variant> variants(found.size());
  std::ranges::transform(found, variants.begin(), &Ranked::variant);
  return variants;
}

}  // namespace zerohop::native::hopper
