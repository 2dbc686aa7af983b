#include <algorithm>
#include <cmath>

#include "core/options.hpp"
#include "kernels/map/image_jobs.hpp"
#include "kernels/pixels/formats.hpp"
#include "nodes/map_node.hpp"
#include "nodes/required.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/image_nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr int kLongestSide = 16384;

/// The part of the source that a frame shows, when an image that shows `region` is placed in it.
Box region_of_frame(const Box& region, const Placement& placed, Size frame) {
  const auto x = [&](double at) {
    return static_cast<float>(region.x1 + (at - placed.left) * region.width() / placed.size.width);
  };
  const auto y = [&](double at) {
    return static_cast<float>(region.y1 + (at - placed.top) * region.height() / placed.size.height);
  };
  return {x(0), y(0), x(frame.width), y(frame.height)};
}

class ResizeNode final : public MapNode<RenderJob> {
 public:
  explicit ResizeNode(const Resize& options) : options_(options) {
    require_within("the width to resize to", options.size.width, 1, kLongestSide);
    require_within("the height to resize to", options.size.height, 1, kLongestSide);
    require_within("the padding's grey level", options.padding, 0, 255);
  }

  Contract contract() const override {
    return {
        .name = "resize", .place = Place::Device, .needs_image = Need::Yes, .gives_image = true};
  }

 private:
  RenderJob prepare(Sample& sample, NodeContext& context) override {
    const ImageView& source = required_image(sample);
    const Size size = size_for(source.size);
    const PixelFormat format = closest_format(source);
    Image resized =
        packed_image(context.acquire(packed_bytes(format, size)), format, size, source.color);
    const RenderJob job =
        RenderJob::resizing(source, resized.view(), placement_of(source.size, size),
                            options_.interpolation, options_.padding);
    sample.set_image(std::move(resized), region_of_frame(sample.region(), job.placement, size));
    return job;
  }

  Size size_for(Size image) const {
    const Size most = options_.size;
    if (options_.fit != ResizeFit::Shrink) {
      return most;
    }
    const double scale =
        std::min({1.0, 1.0 * most.width / image.width, 1.0 * most.height / image.height});
    const auto side = [&](int extent) { return std::max<int>(std::lround(extent * scale), 1); };
    return {side(image.width), side(image.height)};
  }

  Placement placement_of(Size image, Size size) const {
    if (options_.fit == ResizeFit::Crop) {
      return Placement::filling(image, size);
    }
    return Placement::of(image, size,
                         options_.fit == ResizeFit::Letterbox ? Fit::Centred : Fit::Stretch);
  }

  Resize options_;
};

constexpr Words<ResizeFit, 4> kFits{{{"stretch", ResizeFit::Stretch},
                                     {"letterbox", ResizeFit::Letterbox},
                                     {"crop", ResizeFit::Crop},
                                     {"shrink", ResizeFit::Shrink}}};
constexpr Words<Interpolation, 3> kInterpolations{{{"nearest", Interpolation::Nearest},
                                                   {"bilinear", Interpolation::Bilinear},
                                                   {"area", Interpolation::Area}}};

const Saveable<Resize> kSaveable([](Fields& fields, Resize& node) {
  fields.required("size", node.size);
  fields("fit", node.fit, kFits);
  fields("interpolation", node.interpolation, kInterpolations);
  fields("padding", node.padding);
});

}  // namespace

std::unique_ptr<Node> Resize::make() const {
  return std::make_unique<ResizeNode>(*this);
}

}  // namespace zerohop::nodes
