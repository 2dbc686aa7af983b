#include <algorithm>
#include <utility>

#include "core/options.hpp"
#include "nodes/decoded_stream.hpp"
#include "nodes/stream_workers.hpp"
#include "runtime/node_types.hpp"

namespace zerohop::nodes {
namespace {

class DecodeNode final : public Node {
 public:
  explicit DecodeNode(const Decode& options) : options_(options) {
    require_within("the largest width", options.max_size.width, 1, kLargestFrame.width);
    require_within("the largest height", options.max_size.height, 1, kLargestFrame.height);
  }

  Contract contract() const override {
    return {.name = "decode",
            .place = Place::Device,
            .needs_packet = Need::Yes,
            .gives_image = true,
            .keeps = PacketDecoder::kMostKept,
            .emits_later = true};
  }

  void open(NodeContext& context) override {
    if (options_.mode == DecodeMode::Hardware && context.device().kind != DeviceKind::Cuda) {
      throw Error("codec.no_hardware", "packets cannot be decoded on a GPU: the run is on the CPU",
                  "use DecodeMode::Auto");
    }
    memory_ = std::make_unique<FrameMemory>(StageContext::of(context));
    workers_ = std::make_unique<StreamWorkers>(StageContext::of(context));
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    streams_.resize(std::max<std::size_t>(streams_.size(), first.stream() + 1));
    streams_[first.stream()] = std::make_unique<DecodedStream>(first.stream_info(), options_,
                                                               *memory_, StageContext::of(context));
  }

  void process(std::span<Sample> batch, NodeContext& /*context*/) override {
    memory_->begin_batch();
    workers_->for_each_stream(batch, [&](int stream) { streams_[stream]->decode(batch); });

    // A frame for each packet first, so that the streams keep their turns.
    for (const Sample& sample : batch) {
      streams_[sample.stream()]->emit_next();
    }
    for (const Sample& sample : batch) {
      while (streams_[sample.stream()]->emit_next()) {
      }
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override { finish(streams_[stream]); }

  void close(NodeContext& /*context*/) override { std::ranges::for_each(streams_, finish); }

 private:
  static void finish(std::unique_ptr<DecodedStream>& stream) {
    if (stream) {
      std::exchange(stream, nullptr)->finish();
    }
  }

  Decode options_;
  std::unique_ptr<FrameMemory> memory_;
  std::vector<std::unique_ptr<DecodedStream>> streams_;
  std::unique_ptr<StreamWorkers> workers_;
};

const Saveable<Decode> kSaveable([](Fields& field, Decode& node) {
  field("mode", node.mode, kDecodeModes);
  field("max_size", node.max_size);
});

}  // namespace

std::unique_ptr<Node> Decode::make() const {
  return std::make_unique<DecodeNode>(*this);
}

}  // namespace zerohop::nodes
