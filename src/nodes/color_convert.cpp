#include "kernels/map/image_jobs.hpp"
#include "kernels/pixels/formats.hpp"
#include "nodes/map_node.hpp"
#include "nodes/pixel_words.hpp"
#include "nodes/required.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/image_nodes.hpp"

namespace zerohop::nodes {
namespace {

Color color_of(const ColorConvert& options) {
  if (options.matrix == ColorModel::Rgb || options.matrix == ColorModel::Gray) {
    throw Error("misconfig.option", "the matrix is not one for Y, Cb and Cr",
                "ask for RGB or grey through the format")
        .with_values(options.matrix == ColorModel::Rgb ? "rgb" : "gray", "bt601, bt709 or bt2020");
  }
  if (options.format == PixelFormat::Nv12 || options.format == PixelFormat::I420) {
    return {options.matrix, options.full_range};
  }
  return {options.format == PixelFormat::Gray ? ColorModel::Gray : ColorModel::Rgb};
}

class ColorConvertNode final : public MapNode<RenderJob> {
 public:
  explicit ColorConvertNode(const ColorConvert& options)
      : format_(options.format), color_(color_of(options)) {}

  Contract contract() const override {
    return {.name = "convert colours",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .gives_image = true};
  }

 private:
  RenderJob prepare(Sample& sample, NodeContext& context) override {
    const ImageView& source = required_image(sample);
    const Buffer memory = context.acquire(packed_bytes(format_, source.size));
    Image converted = packed_image(memory, format_, source.size, color_);
    const RenderJob job = RenderJob::converting(source, converted.view());
    sample.set_image(std::move(converted));
    return job;
  }

  PixelFormat format_;
  Color color_;
};

// The last two are never right. They have words so that a graph that holds one can be saved.
constexpr Words<ColorModel, 5> kMatrices{{{"bt601", ColorModel::Bt601},
                                          {"bt709", ColorModel::Bt709},
                                          {"bt2020", ColorModel::Bt2020},
                                          {"rgb", ColorModel::Rgb},
                                          {"gray", ColorModel::Gray}}};

const Saveable<ColorConvert> kSaveable([](Fields& fields, ColorConvert& node) {
  fields("format", node.format, kPixelFormats);
  fields("matrix", node.matrix, kMatrices);
  fields("full_range", node.full_range);
});

}  // namespace

std::unique_ptr<Node> ColorConvert::make() const {
  return std::make_unique<ColorConvertNode>(*this);
}

}  // namespace zerohop::nodes
