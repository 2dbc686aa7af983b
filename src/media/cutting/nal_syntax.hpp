#pragma once

#include <cstdint>

#include "media/cutting/bit_reader.hpp"

namespace zerohop {

/// What a NAL unit of H.264 or HEVC means to a decoder that starts in mid-stream.
struct NalMeaning {
  enum class Kind {
    Other,

    // A decoder keeps these for later pictures, and needs them in this order.
    VideoSet,
    SequenceSet,
    PictureSet,
    /// FFmpeg works around the faults of old versions of x264, which name themselves once.
    EncoderVersion,

    /// It says that if decoding starts at the next picture, that and all shown after it are exact.
    RecoveryPoint,
    FilmGrain,

    /// The first slice of an IDR, CRA or BLA picture.
    EntrySlice,
    /// The first slice of another picture, if it refers to none.
    IntraSlice,
    OtherSlice,
  };

  Kind kind = Kind::Other;
  /// A parameter set replaces the one of its kind with this number.
  std::uint32_t id = 0;
};

NalMeaning meaning_in_h264(Bytes unit);
NalMeaning meaning_in_hevc(Bytes unit);

/// Whether it is a sequence parameter set for pictures with no chroma.
bool says_monochrome_in_h264(Bytes unit);

}  // namespace zerohop
