#include "zerohop/picture.hpp"

#include <utility>

#include "core/sample_internals.hpp"
#include "zerohop/codec_nodes.hpp"
#include "zerohop/graph.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop {
namespace {

/// Gives a sample of another run, as the one frame of a stream.
class Replay final : public Node {
 public:
  explicit Replay(Sample sample) : sample_(std::move(sample)) {}

  Contract contract() const override {
    return {.name = "replay",
            .role = Role::Source,
            .gives_image = true,
            .gives_objects = true,
            .max_objects = static_cast<int>(sample_.objects().size()) + 1};
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    SampleInternals::set_stream(sample_, context.add_stream({.source = sample_.source()}));
    sample_.set_objects(sample_.objects());
    context.emit(sample_);
    context.finish();
  }

 private:
  Sample sample_;
};

}  // namespace

Buffer to_jpeg(const Sample& sample) {
  if (!sample.image() || !sample.image().buffer().host_readable()) {
    throw Error("misconfig.sample", "the frame has no image on the host",
                "ask the Output node for copies of the images");
  }
  Graph graph;
  graph.add(Replay(sample))
      .add(nodes::Draw())
      .add(nodes::Encode{Codec::Mjpeg})
      .add(nodes::Output{.tensors = nodes::Delivery::None});
  return graph.set_options({.device = Device::cpu(), .batch = 1}).run().at(0).packet().data;
}

}  // namespace zerohop
