#pragma once

#include <cstdint>
#include <optional>

#include "zerohop/packet.hpp"

namespace zerohop {

/// How to compress a stream. nodes::Encode describes the fields.
struct Encoding {
  Codec codec = Codec::H264;
  std::optional<std::int64_t> bit_rate;
  std::optional<int> gop;
  std::optional<int> quality;
};

}  // namespace zerohop
