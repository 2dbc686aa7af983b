#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/arithmetic.hpp"
#include "engine/native/operations.hpp"

// How a convolution is laid on Hopper's tensor cores. It is plain arithmetic, which a test runs
// without a GPU.
//
// A block is eight runs of eight pixels of the output: the 64 rows of one product. The runs lie one
// below another or, in a 1x1 layer, end to end. A tile is a few blocks times a
// range of filters. Its input arrives in shared memory as patches, a chunk of channels at a time.
// Every tap of the window reads the same patch, from a shifted start, so a pixel is fetched once
// where an implicit matrix product fetches it once for each tap. With a stride, the pixels of each
// phase make a patch of their own.

namespace zerohop::native::hopper {

inline constexpr int kBlockSide = 8;
inline constexpr int kMostBlocks = 4;
/// Of each row, for one product: 16 halves or 32 integers.
inline constexpr int kProductBytes = 32;
/// The unit of swizzling, and of a descriptor's addresses.
inline constexpr int kAtomBits = 4;
inline constexpr int kAtomBytes = 1 << kAtomBits;
inline constexpr int kMostPatches = 4;
inline constexpr int kMostTaps = 49;
inline constexpr int kMostPatchSlots = 16;
inline constexpr int kMostWeightSlots = 64;
inline constexpr int kSharedBytes = 227 * 1024;

/// The teams that take turns at the tensor cores. Each is a warpgroup.
inline constexpr int kTeams = 2;
inline constexpr int kTeamWarps = 4;

/// A convolution of one group, in bytes and pixels.
struct Problem {
  int batch = 1;
  /// Of a pixel of the input.
  int depth_bytes = 0;
  int input_height = 0;
  int input_width = 0;
  int filters = 0;
  int height = 0;
  int width = 0;
  Window window;
};

/// What a kernel is compiled for.
struct TileSize {
  int filters;
  int blocks;

  friend bool operator==(const TileSize&, const TileSize&) = default;
};

/// A thread holds at most 192 sums.
// clang-format off
inline constexpr auto kTileSizes = std::to_array<TileSize>({
    {16, 4}, {32, 4}, {48, 4}, {64, 4}, {80, 4}, {96, 4},
    {32, 2}, {64, 2}, {96, 2}, {128, 2}, {144, 2},
    {32, 1}, {48, 1}, {64, 1}, {96, 1}, {128, 1}, {192, 1},
});
// clang-format on

/// What the tuner chooses.
struct Variant {
  TileSize size;
  /// A tile's blocks lie so many across and down; any others are in the next items.
  int across = 1;
  int down = 1;
  /// Of a chunk of channels: 32, 64 or 128, which is also the width of the swizzle.
  int row_bytes = 0;
};

/// A pixel of the output, and a filter.
struct Corner {
  int item = 0;
  int y = 0;
  int x = 0;
  int filter = 0;
};

/// Buffers in shared memory that are filled and emptied in turn.
struct Ring {
  int start = 0;
  int slot_bytes = 0;
  int slots = 0;
  /// Each slot has two: the first says that it is full, and the second that it is free.
  int first_barrier = 0;

  constexpr int address_of(int slot) const { return start + slot * slot_bytes; }
  constexpr int atom_of(int slot) const { return address_of(slot) >> kAtomBits; }
  constexpr int full(int slot) const { return first_barrier + 2 * slot; }
  constexpr int free(int slot) const { return full(slot) + 1; }
};

struct Patch {
  /// Of its first pixel in the input, when the tile is at the origin.
  int y = 0;
  int x = 0;
  /// Its taps begin where those of the patch before it end.
  int end_tap = 0;
};

struct Tap {
  /// In the window, row by row.
  std::int16_t index = 0;
  /// From the start of its patch, in atoms.
  std::int16_t shift = 0;
};

struct Schedule {
  /// A 1x1 layer's images are taken as one row, which wastes only a part of its last block.
  Problem problem;
  Variant variant;

  int block_height = kBlockSide;
  int block_width = kBlockSide;
  /// From one run of a block to the next.
  Corner run_step{.y = 1};

  int tile_items = 1;
  int tiles_across = 0;
  int tiles_down = 0;
  int filter_tiles = 0;
  int tiles = 0;
  /// Thread blocks. Each takes every tile that is so many after its last.
  int workers = 0;

  int chunks = 0;
  int patch_width = 0;
  int patch_height = 0;
  int patch_count = 0;
  std::array<Patch, kMostPatches> patches{};
  std::array<Tap, kMostTaps> taps{};
  /// Where each block lies in its tile, and in a patch, in atoms.
  std::array<Corner, kMostBlocks> block_corners{};
  std::array<int, kMostBlocks> block_shifts{};

  /// The high halves of the tensor cores' descriptors. The low half is an address in atoms.
  std::uint32_t pixel_rows = 0;
  std::uint32_t weight_rows = 0;

  Ring patch_ring;
  Ring weight_ring;
  /// A worker's weights all fit, and are loaded once.
  bool keeps_weights = false;
  /// The first `kTeams` barriers give each team its turn.
  int barriers = 0;
  int barrier_start = 0;

  constexpr int shared_bytes() const { return barrier_start + 8 * barriers; }
  constexpr int patch_bytes() const {
    return tile_items * patch_height * patch_width * variant.row_bytes;
  }
  /// A step is one tap of one chunk, and has a slot of weights.
  constexpr int steps() const { return chunks * problem.window.taps(); }
  constexpr int products_in(int chunk) const {
    const int left = problem.depth_bytes - chunk * variant.row_bytes;
    return divide_up(left < variant.row_bytes ? left : variant.row_bytes, kProductBytes);
  }

  /// Tiles of the same pixels are neighbours, and so find them in the cache.
  constexpr Corner corner_of(unsigned tile) const {
    const unsigned place = tile / filter_tiles;
    const unsigned band = place / tiles_across;
    return {static_cast<int>(band / tiles_down) * tile_items,
            static_cast<int>(band % tiles_down) * variant.down * block_height,
            static_cast<int>(place % tiles_across) * variant.across * block_width,
            static_cast<int>(tile % filter_tiles) * variant.size.filters};
  }
};

/// Nothing, if the variant cannot run the problem. The GPU has so many multiprocessors.
std::optional<Schedule> make_schedule(const Problem& problem, const Variant& variant,
                                      int processors);

/// The variants that can run the problem, the likely fastest first. Of those that differ only in
/// how their blocks lie, there is one.
std::vector<Variant> rank_variants(const Problem& problem, int processors);

}  // namespace zerohop::native::hopper
