#include <algorithm>
#include <cstring>
#include <limits>
#include <utility>

#include "core/options.hpp"
#include "media/packet_encoder.hpp"
#include "nodes/required.hpp"
#include "nodes/stream_workers.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/codec_nodes.hpp"

namespace zerohop::nodes {
namespace {

void check(const Encode& options) {
  constexpr int kMostInt = std::numeric_limits<int>::max();
  if (options.bit_rate) {
    require_within<std::int64_t>("the bit rate", *options.bit_rate, 1000, kMostInt);
  }
  if (options.gop) {
    require_within("the GOP", *options.gop, 1, kMostInt);
  }
  if (options.quality) {
    require_within("the quality", *options.quality, 1, 100);
  }
  if (options.codec == Codec::Mjpeg && (options.bit_rate || options.gop)) {
    throw Error("misconfig.option", "MJPEG has no bit rate or GOP", "set its quality instead");
  }
  if (options.bit_rate && options.quality) {
    throw Error("misconfig.option", "both a bit rate and a quality are set", "set one of them");
  }
}

/// Only noise at high qualities needs more, and then the pool grows.
std::size_t ample_packet_bytes(Size size) {
  constexpr std::size_t kHeaders = 4096;
  return kHeaders + static_cast<std::size_t>(size.width) * size.height / 2;
}

class EncodeNode final : public Node {
 public:
  explicit EncodeNode(const Encode& options)
      : encoding_{options.codec, options.bit_rate, options.gop, options.quality} {
    check(options);
  }

  Contract contract() const override {
    return {
        .name = "encode", .place = Place::Device, .needs_image = Need::Yes, .gives_packet = true};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    require_encoder(stage.queue(), encoding_.codec);
    packets_ = &stage.add_result_pool(Purpose::Staging);
    workers_ = std::make_unique<StreamWorkers>(stage);
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    streams_.resize(std::max<std::size_t>(streams_.size(), first.stream() + 1));
    streams_[first.stream()].encoder = make_packet_encoder(
        StageContext::of(context).queue().device(), first.stream_info(), encoding_);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    workers_->for_each_stream(batch, [&](int stream) {
      for (Sample& sample : batch) {
        if (sample.stream() == stream) {
          encode(sample, StageContext::of(context).journal());
        }
      }
    });
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override { streams_[stream] = {}; }

 private:
  struct EncodedStream {
    std::unique_ptr<PacketEncoder> encoder;
    /// Of its latest image. It may change in the middle of a batch.
    Size size;
  };

  void encode(Sample& sample, Journal& journal) {
    const ImageView& image = required_image(sample);
    auto& [encoder, size] = streams_[sample.stream()];
    if (std::exchange(size, image.size) != image.size) {
      const WarmUp warm_up;
      encoder->prepare(image);
      packets_->reserve(ample_packet_bytes(image.size));
      journal.choose(
          {"encoder for " + sample.stream_info().source, encoder->name(), encoder->detail()});
    }
    const auto [bytes, is_keyframe] = encoder->encode(image);
    Buffer data = packets_->acquire(bytes.size());
    std::memcpy(data.data(), bytes.data(), bytes.size());
    sample.set_packet({std::move(data), encoding_.codec, is_keyframe});
  }

  Encoding encoding_;
  BufferPool* packets_ = nullptr;
  std::vector<EncodedStream> streams_;
  std::unique_ptr<StreamWorkers> workers_;
};

constexpr Words<Codec, 3> kCodecs{
    {{"h264", Codec::H264}, {"hevc", Codec::Hevc}, {"mjpeg", Codec::Mjpeg}}};

const Saveable<Encode> kSaveable([](Fields& field, Encode& node) {
  field("codec", node.codec, kCodecs);
  field("bit_rate", node.bit_rate);
  field("gop", node.gop);
  field("quality", node.quality);
});

}  // namespace

std::unique_ptr<Node> Encode::make() const {
  return std::make_unique<EncodeNode>(*this);
}

}  // namespace zerohop::nodes
