#include "nodes/overlay_drawer.hpp"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

#include "core/region_limits.hpp"

namespace zerohop::nodes {
namespace {

constexpr std::size_t kMostBytes =
    kMostRegions * (kMostCorners * sizeof(Overlay::Stroke) + sizeof(Overlay::Caption));
/// In the painter's palette.
constexpr int kLineColor = 10;
constexpr int kZoneColor = 5;
constexpr int kTitleColor = 9;

int shown(std::int64_t count) {
  return static_cast<int>(std::min<std::int64_t>(count, INT_MAX));
}

Point highest_of(std::span<const Point> points) {
  return std::ranges::min(points, {}, [](Point point) { return std::pair(point.y, point.x); });
}

}  // namespace

OverlayDrawer::OverlayDrawer(StageContext& stage, Painter& painter)
    : stage_(stage),
      painter_(painter),
      staged_(stage.add_result_pool(Purpose::Staging)),
      placed_(stage.add_result_pool(Purpose::Device)) {
  jobs_.reserve(stage.batch_size());
}

void OverlayDrawer::add_regions(const Sample& sample, const ImageView& canvas) {
  if (sample.counts().empty()) {
    return;
  }
  words_ = {"in", "out"};
  for (const RegionCount& count : sample.counts()) {
    const Overlay::Caption caption{.at = highest_of(count.points),
                                   .name = static_cast<int>(words_.size())};
    words_.emplace_back(count.name);
    count.kind == RegionKind::Line ? add_line(count, sample.size(), caption)
                                   : add_zone(count, caption);
  }
  add_job(sample.stream(), canvas, Viewport::of(sample.region(), canvas.size));
}

void OverlayDrawer::add_line(const RegionCount& line, Size frame, Overlay::Caption caption) {
  const Point from = line.points[0];
  const Point to = line.points[1];
  strokes_.push_back({from, to, kLineColor});

  // An arrow shows which way is in.
  const float scale = static_cast<float>(std::min(frame.width, frame.height)) / 20 /
                      std::hypot(to.x - from.x, to.y - from.y);
  const auto beside_middle = [&](float along, float inwards) {
    const Point step{(to.x - from.x) * scale, (to.y - from.y) * scale};
    return Point{(from.x + to.x) / 2 + along * step.x - inwards * step.y,
                 (from.y + to.y) / 2 + along * step.y + inwards * step.x};
  };
  for (const Point tail :
       {beside_middle(0, 0), beside_middle(0.3F, 0.6F), beside_middle(-0.3F, 0.6F)}) {
    strokes_.push_back({tail, beside_middle(0, 1), kLineColor});
  }

  caption.first = shown(line.totals.in);
  caption.second = shown(line.totals.out);
  caption.color = kLineColor;
  captions_.push_back(caption);
}

void OverlayDrawer::add_zone(const RegionCount& zone, Overlay::Caption caption) {
  Point from = zone.points.back();
  for (const Point to : zone.points) {
    strokes_.push_back({std::exchange(from, to), to, kZoneColor});
  }
  caption.first = shown(std::ssize(zone.occupants));
  caption.color = kZoneColor;
  captions_.push_back(caption);
}

void OverlayDrawer::add_title(const Stream& stream, const ImageView& canvas) {
  words_ = {"in", "out", stream.name};
  captions_.push_back({.at = {0, static_cast<float>(canvas.size.height)},
                       .name = Overlay::Caption::FirstName,
                       .color = kTitleColor});
  add_job(stream.id, canvas, {});
}

void OverlayDrawer::add_job(int stream, const ImageView& canvas, const Viewport& viewport) {
  const auto strokes = std::as_bytes(std::span(strokes_));
  const auto captions = std::as_bytes(std::span(captions_));
  const std::size_t size = strokes.size() + captions.size();
  // The first regions may come at any time, and the pools allocate for them.
  const WarmUp warm_up;
  const Buffer staged = staged_.acquire(std::max(size, kMostBytes)).slice(0, size);
  const Buffer placed = placed_.acquire(std::max(size, kMostBytes));
  std::ranges::copy(captions, std::ranges::copy(strokes, staged.data()).out);
  stage_.queue().copy(staged, placed);
  stage_.hold(staged);
  stage_.hold(placed);

  jobs_.push_back(
      {.canvas = canvas,
       .atlas = atlas_for(stream, text_size_for(canvas.size)),
       .viewport = viewport,
       .overlay = {placed.as<Overlay::Stroke>(),
                   reinterpret_cast<const Overlay::Caption*>(placed.data() + strokes.size()),
                   static_cast<int>(strokes_.size()), static_cast<int>(captions_.size())}});
  strokes_.clear();
  captions_.clear();
}

AtlasView OverlayDrawer::atlas_for(int stream, int text_size) {
  Lettering& known = letterings_[stream];
  if (known.text_size != text_size || !std::ranges::equal(known.words, words_)) {
    // Jobs of this call may use the one before.
    stage_.hold(known.atlas.starts);
    stage_.hold(known.atlas.coverage);
    known.words.assign(words_.begin(), words_.end());
    known.text_size = text_size;
    known.atlas = Atlas::draw(stage_.queue(), known.words, text_size);
  }
  return known.atlas.view;
}

void OverlayDrawer::enqueue() {
  painter_.enqueue_overlays(jobs_);
  jobs_.clear();
}

void OverlayDrawer::forget(int stream) {
  if (const auto known = letterings_.extract(stream)) {
    stage_.hold(known.mapped().atlas.starts);
    stage_.hold(known.mapped().atlas.coverage);
  }
}

}  // namespace zerohop::nodes
