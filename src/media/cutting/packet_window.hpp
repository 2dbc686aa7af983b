#pragma once

#include <cstdint>
#include <vector>

#include "media/ffmpeg.hpp"

namespace zerohop {

/// A run of a stream's packets, which are numbered from 0.
class PacketWindow {
 public:
  explicit PacketWindow(int capacity) : slots_(capacity) {
    for (av::Owned<AVPacket>& slot : slots_) {
      slot = av::own(av_packet_alloc());
    }
  }

  /// The number of the next packet to be added.
  std::int64_t end() const { return end_; }
  std::int64_t bytes() const { return bytes_; }
  const AVPacket& operator[](std::int64_t number) const { return slot(number); }

  /// Empties `packet`. There must be room.
  void add(AVPacket& packet) {
    bytes_ += packet.size;
    av_packet_move_ref(&slot(end_++), &packet);
  }

  void drop_before(std::int64_t number) {
    for (; begin_ < number; ++begin_) {
      bytes_ -= slot(begin_).size;
      av_packet_unref(&slot(begin_));
    }
  }

 private:
  AVPacket& slot(std::int64_t number) const { return *slots_[number % slots_.size()]; }

  std::vector<av::Owned<AVPacket>> slots_;
  std::int64_t begin_ = 0;
  std::int64_t end_ = 0;
  std::int64_t bytes_ = 0;
};

}  // namespace zerohop
