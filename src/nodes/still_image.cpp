#include <algorithm>
#include <limits>
#include <utility>

#include "core/image_layout.hpp"
#include "core/options.hpp"
#include "media/stills/still_file.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/image_nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr std::int64_t kEndless = std::numeric_limits<std::int64_t>::max();

/// Every frame shares one image, which goes to the device once.
class StillImageNode final : public Node {
 public:
  explicit StillImageNode(const StillImage& options)
      : options_(options), end_(options.frames.value_or(kEndless)) {
    if (options.path.empty() == !options.image) {
      throw Error("misconfig.option", "it needs a path or an image", "give exactly one")
          .with_values(options.image ? "both" : "neither", "one");
    }
    if (!options.image.buffer().host_readable()) {
      throw Error("misconfig.option", "its image is on a GPU", "give one in host memory");
    }
    require_within("the frame rate", options.fps, 0.001, 100000.0);
    require_within<std::int64_t>("the number of frames", end_, 1, kEndless);
  }

  Contract contract() const override {
    Contract contract{
        .name = "still image", .role = Role::Source, .place = Place::Device, .gives_image = true};
    if (!options_.image) {
      contract.reads = {options_.path};
    }
    return contract;
  }

  void open(NodeContext& context) override {
    Queue& queue = StageContext::of(context).queue();
    if (const Image& given = options_.image) {
      image_ = relocated(given, queue.upload({given.buffer().data(), given.buffer().size()}));
    } else {
      image_ = read_still(options_.path, queue);
    }
    stream_ = context.add_stream({.source = options_.image ? "still" : options_.path.string(),
                                  .fps = options_.fps,
                                  .expected_frames = options_.frames.value_or(0)});
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    for (int emitted = 0; emitted < context.batch_size() && frame_ < end_; ++emitted, ++frame_) {
      Sample sample(stream_, frame_, static_cast<double>(frame_) / options_.fps, image_.size());
      sample.set_image(image_);
      context.emit(std::move(sample));
    }
    if (frame_ == end_) {
      context.finish();
    }
  }

 private:
  StillImage options_;
  std::int64_t end_;
  std::int64_t frame_ = 0;
  Image image_;
  std::shared_ptr<const Stream> stream_;
};

const Saveable<StillImage> kSaveable([](Fields& fields, StillImage& node) {
  if (node.image) {
    throw Error("misconfig.unsaveable", "a still image that is in memory cannot be saved",
                "give the node a file's path");
  }
  fields.required("path", node.path);
  fields("fps", node.fps);
  fields("frames", node.frames);
});

}  // namespace

std::unique_ptr<Node> StillImage::make() const {
  return std::make_unique<StillImageNode>(*this);
}

}  // namespace zerohop::nodes
