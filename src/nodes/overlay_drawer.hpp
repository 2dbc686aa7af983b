#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "kernels/draw/painter.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Draws lines, zones and names over pictures, at most one overlay for each sample of a call.
class OverlayDrawer {
 public:
  OverlayDrawer(StageContext& stage, Painter& painter);

  /// `canvas` shows the sample's region, and is as PaintJob wants it.
  void add_regions(const Sample& sample, const ImageView& canvas);
  /// The stream's name, in the corner.
  void add_title(const Stream& stream, const ImageView& canvas);
  void enqueue();

  void forget(int stream);

 private:
  struct Lettering {
    std::vector<std::string> words;
    int text_size = 0;
    Atlas atlas;
  };

  void add_line(const RegionCount& line, Size frame, Overlay::Caption caption);
  void add_zone(const RegionCount& zone, Overlay::Caption caption);
  void add_job(int stream, const ImageView& canvas, const Viewport& viewport);
  AtlasView atlas_for(int stream, int text_size);

  StageContext& stage_;
  Painter& painter_;
  BufferPool& staged_;
  BufferPool& placed_;
  /// By stream.
  std::map<int, Lettering> letterings_;
  /// Of the overlay in hand.
  std::vector<std::string_view> words_;
  std::vector<Overlay::Stroke> strokes_;
  std::vector<Overlay::Caption> captions_;
  std::vector<PaintJob> jobs_;
};

}  // namespace zerohop::nodes
