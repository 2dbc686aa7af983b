#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/tiles/merge_tiles.hpp"
#include "nodes/crop_batch.hpp"
#include "nodes/result_pools.hpp"

namespace zerohop::nodes {

/// Runs a detector on each frame's tiles, in full batches across frames, and merges what it finds.
class Tiler {
 public:
  Tiler(Queue& queue, ModelWorkspace& workspace, const ModelOptions& options);

  /// Gives each sample its results. It only enqueues, unless a frame has more tiles than any
  /// before.
  void run(std::span<Sample* const> samples, const ResultPools& pools);

 private:
  Tiling tiling_of(const Sample& sample) const;
  void make_room(int views);
  void run_batch();

  Queue& queue_;
  const ModelOptions& options_;
  HeadReader::Room room_;
  int batch_;
  CropBatch crops_;
  std::unique_ptr<Teams<MergeTiles>> teams_;

  int most_views_ = 0;
  Buffer slot_memory_;
  ResultSlots slots_;
  /// The slot of the first view that waits.
  int next_slot_ = 0;
  Buffer pieces_;
  Buffer lists_;
  /// For the frames whose last view waits.
  std::vector<MergeTiles> merges_;
};

}  // namespace zerohop::nodes
