#pragma once

#include <cstddef>

namespace zerohop {

/// Of one stream, and of one zone.
inline constexpr std::size_t kMostRegions = 64;
inline constexpr std::size_t kMostCorners = 64;

}  // namespace zerohop
