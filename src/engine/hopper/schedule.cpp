#include "engine/hopper/schedule.hpp"

#include <algorithm>
#include <utility>

namespace zerohop::native::hopper {
namespace {

/// The longest side of a box that the copy engine takes.
constexpr int kLongestBox = 256;
/// Every swizzle repeats within this.
constexpr int kSwizzlePeriod = 1024;
constexpr int kBarrierBytes = 8 * (kTeams + 2 * (kMostPatchSlots + kMostWeightSlots));
/// A slot is freed one step late, so a ring of one would wait for itself.
constexpr int kFewestSlots = 2;

void lay_out_as_one_row(Schedule& schedule) {
  Problem& problem = schedule.problem;
  problem.input_width = problem.width = problem.height * problem.width;
  problem.input_height = problem.height = 1;
  schedule.block_height = 1;
  schedule.block_width = kBlockSide * kBlockSide;
  schedule.run_step = {.x = kBlockSide};
}

int phase_of(const Sweep& sweep, int tap) {
  return tap * sweep.dilation % sweep.stride;
}

int shift_of(const Sweep& sweep, int tap) {
  return tap * sweep.dilation / sweep.stride;
}

void cut_into_tiles(Schedule& schedule, int processors) {
  const Problem& problem = schedule.problem;
  const Variant& variant = schedule.variant;
  schedule.tile_items = variant.size.blocks / (variant.across * variant.down);
  schedule.tiles_across = divide_up(problem.width, variant.across * schedule.block_width);
  schedule.tiles_down = divide_up(problem.height, variant.down * schedule.block_height);
  schedule.filter_tiles = divide_up(problem.filters, variant.size.filters);
  schedule.tiles = divide_up(problem.batch, schedule.tile_items) * schedule.tiles_down *
                   schedule.tiles_across * schedule.filter_tiles;
  schedule.workers = std::min(schedule.tiles, processors);
  schedule.chunks = divide_up(problem.depth_bytes, variant.row_bytes);

  const auto& [y, x] = problem.window;
  schedule.patch_height = variant.down * schedule.block_height + shift_of(y, y.size - 1);
  schedule.patch_width = variant.across * schedule.block_width + shift_of(x, x.size - 1);
}

/// For a swizzled matrix whose groups of eight rows are so many rows apart.
std::uint32_t describe_rows(int row_bytes, int group_rows) {
  const std::uint32_t swizzle = row_bytes == 128 ? 1 : 4 - row_bytes / 32;
  return swizzle << 30U | static_cast<std::uint32_t>(group_rows * row_bytes / kAtomBytes);
}

int atoms_to(const Schedule& schedule, int item, int y, int x) {
  const int pixel = (item * schedule.patch_height + y) * schedule.patch_width + x;
  return pixel * schedule.variant.row_bytes / kAtomBytes;
}

void place_blocks(Schedule& schedule) {
  const Variant& variant = schedule.variant;
  for (int block = 0; block < variant.size.blocks; ++block) {
    const Corner corner{.item = block / (variant.across * variant.down),
                        .y = block / variant.across % variant.down * schedule.block_height,
                        .x = block % variant.across * schedule.block_width};
    schedule.block_corners[block] = corner;
    schedule.block_shifts[block] = atoms_to(schedule, corner.item, corner.y, corner.x);
  }
}

void group_taps(Schedule& schedule) {
  const auto& [y, x] = schedule.problem.window;
  int count = 0;
  for (int phase = 0; phase < y.stride * x.stride; ++phase) {
    const int phase_y = phase / x.stride;
    const int phase_x = phase % x.stride;
    const int first = count;
    for (int tap = 0; tap < y.size * x.size; ++tap) {
      const int row = tap / x.size;
      const int column = tap % x.size;
      if (phase_of(y, row) == phase_y && phase_of(x, column) == phase_x) {
        const int shift = atoms_to(schedule, 0, shift_of(y, row), shift_of(x, column));
        schedule.taps[count++] = {static_cast<std::int16_t>(tap), static_cast<std::int16_t>(shift)};
      }
    }
    if (count > first) {
      schedule.patches[schedule.patch_count++] = {phase_y - y.pad_before, phase_x - x.pad_before,
                                                  count};
    }
  }
}

/// False if even the smallest rings do not fit.
bool share_out_memory(Schedule& schedule) {
  Ring& patches = schedule.patch_ring;
  Ring& weights = schedule.weight_ring;
  patches.slot_bytes = round_up(schedule.patch_bytes(), kSwizzlePeriod);
  weights.slot_bytes = schedule.variant.size.filters * schedule.variant.row_bytes;
  const auto fit = [&](int patch_slots, int weight_slots) {
    return patch_slots <= kMostPatchSlots && weight_slots <= kMostWeightSlots &&
           patch_slots * patches.slot_bytes + weight_slots * weights.slot_bytes <=
               kSharedBytes - kBarrierBytes;
  };

  // A worker that keeps its weights must always meet the same filters.
  const int even_workers = schedule.workers / schedule.filter_tiles * schedule.filter_tiles;
  schedule.keeps_weights =
      fit(kFewestSlots + 1, schedule.steps()) && even_workers > 0 &&
      divide_up(schedule.tiles, even_workers) == divide_up(schedule.tiles, schedule.workers);
  if (schedule.keeps_weights) {
    schedule.workers = even_workers;
  }
  patches.slots = kFewestSlots;
  weights.slots = schedule.keeps_weights ? schedule.steps() : kFewestSlots;
  if (!fit(patches.slots, weights.slots)) {
    return false;
  }

  // Each further slot goes to the ring that looks less far ahead.
  while (true) {
    const bool patch_fits = fit(patches.slots + 1, weights.slots);
    const bool weight_fits = !schedule.keeps_weights && fit(patches.slots, weights.slots + 1);
    const bool patches_lag = (patches.slots - 1) * schedule.problem.window.taps() <
                             (weights.slots - 1) * schedule.patch_count;
    if (!patch_fits && !weight_fits) {
      break;
    }
    ++(patch_fits && (patches_lag || !weight_fits) ? patches : weights).slots;
  }

  weights.start = patches.address_of(patches.slots);
  schedule.barrier_start = weights.address_of(weights.slots);
  patches.first_barrier = kTeams;
  weights.first_barrier = patches.full(patches.slots);
  schedule.barriers = weights.full(weights.slots);
  return true;
}

}  // namespace

std::optional<Schedule> make_schedule(const Problem& problem, const Variant& variant,
                                      int processors) {
  const auto& [y, x] = problem.window;
  if (problem.window.taps() > kMostTaps || y.stride * x.stride > kMostPatches) {
    return std::nullopt;
  }
  Schedule schedule{.problem = problem, .variant = variant};
  if (problem.window == Window{}) {
    lay_out_as_one_row(schedule);
  }
  cut_into_tiles(schedule, processors);
  if (schedule.patch_height * y.stride > kLongestBox ||
      schedule.patch_width * x.stride > kLongestBox) {
    return std::nullopt;
  }
  schedule.pixel_rows = describe_rows(
      variant.row_bytes, schedule.run_step.y * schedule.patch_width + schedule.run_step.x);
  schedule.weight_rows = describe_rows(variant.row_bytes, kBlockSide);
  place_blocks(schedule);
  group_taps(schedule);
  return share_out_memory(schedule) ? std::optional(schedule) : std::nullopt;
}

}  // namespace zerohop::native::hopper
