#include "nodes/tiler.hpp"

#include <fmt/format.h>

namespace zerohop::nodes {
namespace {

constexpr int kMostViews = 4096;

}  // namespace

Tiler::Tiler(Queue& queue, ModelWorkspace& workspace, const ModelOptions& options)
    : queue_(queue),
      options_(options),
      room_(workspace.room()),
      batch_(workspace.batch()),
      crops_(workspace),
      teams_(make_on<Teams<MergeTiles>>(queue)) {
  merges_.reserve(batch_);
}

Tiling Tiler::tiling_of(const Sample& sample) const {
  const Tiling tiling = Tiling::of(intersection(sample.region(), whole(sample.size())),
                                   options_.tile.value_or(0), options_.tile_overlap);
  if (tiling.views() > kMostViews) {
    throw Error("misconfig.option",
                fmt::format("a frame of {} would have {} tiles", to_string(sample.size()),
                            tiling.views() - 1),
                "use larger tiles")
        .with_values(std::to_string(tiling.views() - 1), fmt::format("under {}", kMostViews));
  }
  return tiling;
}

// A batch may finish a frame whose other views came before it.
void Tiler::make_room(int views) {
  if (views <= most_views_) {
    return;
  }
  const WarmUp warm_up;
  queue_.synchronize();
  most_views_ = views;
  DeviceContext& device = queue_.device();
  slots_ = {nullptr, batch_ + views, room_.objects, room_.detail_bytes};
  slot_memory_ = device.allocate(slots_.slots * slots_.slot_bytes(), Purpose::Device);
  slots_.data = slot_memory_.data();
  const std::size_t pieces = static_cast<std::size_t>(slots_.slots) * room_.objects;
  pieces_ = device.allocate(pieces * sizeof(MergeTiles::Piece), Purpose::Device);
  lists_ = device.allocate(2 * pieces * sizeof(int), Purpose::Device);
}

void Tiler::run(std::span<Sample* const> samples, const ResultPools& pools) {
  for (const Sample* sample : samples) {
    make_room(tiling_of(*sample).views());
  }
  int slot = next_slot_ = 0;
  for (Sample* sample : samples) {
    const Tiling tiling = tiling_of(*sample);
    const ResultLists lists = pools.give(*sample, room_);
    for (int view = 0; view < tiling.views(); ++view) {
      if (crops_.is_full()) {
        run_batch();
      }
      crops_.add(*sample, view == 0 ? sample->region() : tiling.view(view));
    }
    merges_.push_back({.tiling = tiling,
                       .ring = slots_,
                       .first_slot = slot,
                       .agnostic = options_.agnostic_nms,
                       .iou = options_.iou,
                       .objects = lists.objects,
                       .details = lists.details});
    slot += tiling.views();
  }
  run_batch();
}

void Tiler::run_batch() {
  next_slot_ += crops_.run(slots_, next_slot_);
  std::size_t taken = 0;
  for (MergeTiles& merge : merges_) {
    const std::size_t most = static_cast<std::size_t>(merge.tiling.views()) * room_.objects;
    merge.pieces = pieces_.as<MergeTiles::Piece>() + taken;
    merge.list = lists_.as<int>() + 2 * taken;
    merge.order = merge.list + most;
    taken += most;
  }
  teams_->enqueue(merges_);
  merges_.clear();
}

}  // namespace zerohop::nodes
