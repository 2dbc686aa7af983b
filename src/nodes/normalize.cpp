#include "core/options.hpp"
#include "kernels/map/image_jobs.hpp"
#include "nodes/map_node.hpp"
#include "nodes/pixel_words.hpp"
#include "nodes/required.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/image_nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr float kLargest = 1e9F;

void check(const Normalize& options) {
  require_within("the scale", options.scale, -kLargest, kLargest);
  for (int channel = 0; channel < 3; ++channel) {
    require_within("a mean", options.mean[channel], -kLargest, kLargest);
    require_within("a standard deviation", options.std[channel], 1 / kLargest, kLargest);
  }
  require_output_type(options.to,
                      {DataType::Float32, DataType::Float16, DataType::UInt8, DataType::Int8});
  if (options.channels == PixelFormat::Nv12 || options.channels == PixelFormat::I420) {
    throw Error("misconfig.option", "a tensor's channels cannot differ in size",
                "use rgb, bgr or gray")
        .with_values(options.channels == PixelFormat::Nv12 ? "nv12" : "i420", "rgb, bgr or gray");
  }
  if (options.output.empty()) {
    throw Error("misconfig.option", "the tensor has no name", "give it one as the output");
  }
}

class NormalizeNode final : public MapNode<NormalizeJob> {
 public:
  explicit NormalizeNode(const Normalize& options)
      : how_{.channels = options.channels,
             .channels_last = options.layout == TensorLayout::Nhwc,
             .scale = options.scale,
             .mean = options.mean,
             .deviation = options.std},
        output_{options.output, options.to, how_.shape_for({Shape::kDynamic, Shape::kDynamic})} {
    check(options);
  }

  Contract contract() const override {
    return {.name = "normalize",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .gives_tensors = {output_}};
  }

 private:
  NormalizeJob prepare(Sample& sample, NodeContext& context) override {
    const ImageView& image = required_image(sample);
    const Tensor tensor = acquire_tensor(context, output_.type, how_.shape_for(image.size));
    sample.set_tensor(output_.name, tensor);
    return NormalizeJob::of(image, tensor, how_);
  }

  Normalization how_;
  TensorSpec output_;
};

const Saveable<Normalize> kSaveable([](Fields& fields, Normalize& node) {
  fields("scale", node.scale);
  fields("mean", node.mean);
  fields("std", node.std);
  fields("channels", node.channels, kPixelFormats);
  fields("layout", node.layout, kLayouts);
  fields("to", node.to);
  fields("output", node.output);
});

}  // namespace

std::unique_ptr<Node> Normalize::make() const {
  return std::make_unique<NormalizeNode>(*this);
}

}  // namespace zerohop::nodes
