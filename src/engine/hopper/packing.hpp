#pragma once

#include <cstddef>

#include "engine/hopper/schedule.hpp"

// The weights are packed once, as the slots of shared memory hold them, so a slot is one flat copy.
// After them come each filter's bias, and then its factor, as floats.

namespace zerohop::native::hopper {

/// A thread's sums are two columns of every eight. Filters are dealt to the columns so that in each
/// band of 32 those are eight neighbours, which it stores at once. A last band of 16 gives it four.
inline constexpr int kBandFilters = 32;
/// The lanes that share a row.
inline constexpr int kRowLanes = 4;

/// How many neighbouring filters a thread has in the band that starts at this column.
constexpr int run_at(int column, int filters) {
  return (filters - column < kBandFilters ? filters - column : kBandFilters) / kRowLanes;
}

/// Which of a thread's sums is at this place of its run, in its upper row for 0 or its lower for 1.
constexpr int sum_index(int band_column, int place, int row) {
  return band_column / 2 + place / 2 * 4 + row * 2 + place % 2;
}

/// Where a run of a team's thread belongs in the output. In each block the thread has two pixels,
/// eight rows of the product apart.
constexpr Corner place_of(const Schedule& schedule, const Corner& tile, unsigned thread, int block,
                          int row, int band_column, int run) {
  const Corner& offset = schedule.block_corners[block];
  const auto warp = static_cast<int>(thread / 32 % kTeamWarps);
  const auto lane = static_cast<int>(thread % 32);
  const Corner& step = schedule.run_step;
  return {tile.item + offset.item, tile.y + offset.y + (warp * 2 + row) * step.y,
          tile.x + offset.x + (warp * 2 + row) * step.x + lane / kRowLanes,
          tile.filter + band_column + lane % kRowLanes * run};
}

constexpr bool is_in_output(const Problem& problem, const Corner& place) {
  return place.item < problem.batch && place.y < problem.height && place.x < problem.width &&
         place.filter < problem.filters;
}

constexpr int filter_in_column(int column, int filters) {
  const int band = column / kBandFilters * kBandFilters;
  const int lane = column % 8 / 2;
  return band + lane * run_at(band, filters) + (column - band) / 8 * 2 + column % 2;
}

constexpr int packed_atoms(const Schedule& schedule) {
  return schedule.filter_tiles * schedule.steps() * (schedule.weight_ring.slot_bytes / kAtomBytes);
}

constexpr int packed_filters(const Schedule& schedule) {
  return schedule.filter_tiles * schedule.variant.size.filters;
}

constexpr std::size_t packed_bytes(const Schedule& schedule) {
  return std::size_t{kAtomBytes} * packed_atoms(schedule) +
         2 * sizeof(float) * packed_filters(schedule);
}

inline constexpr int kNoAtom = -1;

/// The atom of the [filter][tap][channel] weights that belongs at an atom of the packed ones, or
/// kNoAtom for zeros.
constexpr int source_atom(const Schedule& schedule, int packed) {
  const int filters = schedule.variant.size.filters;
  const int taps = schedule.problem.window.taps();
  const int row_atoms = schedule.variant.row_bytes / kAtomBytes;
  const int depth_atoms = schedule.problem.depth_bytes / kAtomBytes;
  const int slot = packed / (filters * row_atoms);
  const int step = slot % schedule.steps();

  // The swizzle moves atoms within their row, by which 128 bytes they lie in. It is its own
  // inverse.
  const int swizzled = packed % (filters * row_atoms);
  const int atom = swizzled ^ (swizzled / 8 % row_atoms);
  const int filter =
      slot / schedule.steps() * filters + filter_in_column(atom / row_atoms, filters);
  const int depth = step / taps * row_atoms + atom % row_atoms;
  if (filter >= schedule.problem.filters || depth >= depth_atoms) {
    return kNoAtom;
  }
  return (filter * taps + schedule.taps[step % taps].index) * depth_atoms + depth;
}

}  // namespace zerohop::native::hopper
