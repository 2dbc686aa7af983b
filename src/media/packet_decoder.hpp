#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "media/frame_reader.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// Gives the samples of one stream the images that their packets hold. Bad packets become the
/// host's deferred errors, and their samples are dropped.
class PacketDecoder {
 public:
  /// The most samples that it keeps between calls: H.264 and HEVC hold up to 16 frames back, and
  /// each may come as two fields.
  static constexpr int kMostKept = 32;

  struct Config {
    std::string source;
    Codec codec = Codec::H264;
    DecodeMode mode = DecodeMode::Auto;
    Size max_size = kLargestFrame;
  };

  virtual ~PacketDecoder() = default;

  /// Takes `packets`, in the order of decoding, and appends to `frames` the samples that are now
  /// complete, in the order of showing.
  virtual void decode(std::span<Sample> packets, std::vector<Sample>& frames) = 0;
  /// Appends those that it still holds back.
  virtual void flush(std::vector<Sample>& frames) = 0;
};

/// For H.264 and HEVC.
std::unique_ptr<PacketDecoder> make_video_packet_decoder(ReaderHost& host,
                                                         PacketDecoder::Config config);
std::unique_ptr<PacketDecoder> make_jpeg_packet_decoder(ReaderHost& host,
                                                        PacketDecoder::Config config);

}  // namespace zerohop
