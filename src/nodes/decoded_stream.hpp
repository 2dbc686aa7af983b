#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "media/packet_decoder.hpp"
#include "nodes/frame_memory.hpp"
#include "zerohop/codec_nodes.hpp"

namespace zerohop::nodes {

/// One stream of a Decode node. It has a queue of its own, so that several work side by side.
class DecodedStream final : private ReaderHost {
 public:
  DecodedStream(const Stream& stream, const Decode& options, FrameMemory& memory,
                StageContext& stage);
  DecodedStream(const DecodedStream&) = delete;
  DecodedStream& operator=(const DecodedStream&) = delete;

  /// Decodes the batch's samples of this stream. Any one thread may call it.
  void decode(std::span<const Sample> batch);
  /// Emits the next frame that is ready. False if there is none.
  bool emit_next();
  /// Emits the frames that were held back, and reports the packets that gave none.
  void finish();

 private:
  void decode_packets();

  Queue& queue() override { return *queue_; }
  Buffer acquire(std::size_t size) override;
  void chose_decoder(std::string decoder, std::string detail) override;
  void defer_error(const Error& error) override;

  int id_;
  PacketDecoder::Config config_;
  FrameMemory& memory_;
  StageContext& stage_;
  std::unique_ptr<Queue> queue_;
  std::unique_ptr<PacketDecoder> decoder_;
  std::vector<Sample> packets_;
  std::vector<Sample> frames_;
  std::size_t next_frame_ = 0;
  std::int64_t packets_taken_ = 0;
  std::int64_t frames_given_ = 0;
  std::size_t frame_bytes_ = 0;
  std::set<std::string> reported_codes_;
};

}  // namespace zerohop::nodes
