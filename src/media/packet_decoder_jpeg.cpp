#include <utility>

#include "media/jpeg_decoder.hpp"
#include "media/packet_decoder.hpp"

namespace zerohop {
namespace {

class JpegPacketDecoder final : public PacketDecoder {
 public:
  JpegPacketDecoder(ReaderHost& host, Config config)
      : host_(host),
        source_(std::move(config.source)),
        decoder_(host, config.mode, config.max_size) {}

  void decode(std::span<Sample> packets, std::vector<Sample>& frames) override {
    images_.resize(packets.size());
    for (std::size_t index = 0; index < packets.size(); ++index) {
      const Buffer& file = packets[index].packet().data;
      survives_bad_input(
          host_, [&] { decoder_.add({file.as<char>(), file.size()}, source_, images_[index]); });
    }
    decoder_.decode();

    for (std::size_t index = 0; index < packets.size(); ++index) {
      if (images_[index]) {
        packets[index].set_image(std::exchange(images_[index], {}));
        frames.push_back(std::move(packets[index]));
      }
    }
  }

  void flush(std::vector<Sample>& /*frames*/) override {}

 private:
  ReaderHost& host_;
  std::string source_;
  JpegDecoder decoder_;
  std::vector<Image> images_;
};

}  // namespace

std::unique_ptr<PacketDecoder> make_jpeg_packet_decoder(ReaderHost& host,
                                                        PacketDecoder::Config config) {
  return std::make_unique<JpegPacketDecoder>(host, std::move(config));
}

}  // namespace zerohop
