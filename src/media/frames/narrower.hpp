#pragma once

#include <array>
#include <memory>
#include <optional>

#include "kernels/map/deep_jobs.hpp"
#include "media/frame_reader.hpp"
#include "media/frames/pixels.hpp"

namespace zerohop {

/// Brings frames of more than 8 bits, and HDR frames, to 8 bits on the device.
class FrameNarrower {
 public:
  explicit FrameNarrower(ReaderHost& host) : host_(host) {}

  static bool is_needed_for(const FramePixels& pixels);

  /// Enqueues the work. The frame must last until that is done.
  Image narrow(const FramePixels& pixels);

 private:
  using Channels = std::array<DeepChannel, 3>;

  ImageView on_device(const FramePixels& pixels);
  Image rounded(const ImageView& deep, const Channels& channels);
  Image tone_mapped(const ImageView& deep, const Channels& channels, const ToneMap& tones);
  const ToneTables* tables_for(HdrCurve curve);

  ReaderHost& host_;
  /// For frames that software decodes for a GPU.
  Buffer uploaded_;
  /// By HdrCurve.
  std::array<Buffer, 2> tables_;
  std::unique_ptr<Mapper<NarrowJob>> rounder_;
  std::unique_ptr<Mapper<ToneMapJob>> tone_mapper_;
};

}  // namespace zerohop
