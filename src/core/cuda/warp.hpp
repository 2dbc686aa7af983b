#pragma once

namespace zerohop {

inline constexpr int kWarpSize = 32;
/// The mask of a shuffle or a vote that every lane takes part in.
inline constexpr unsigned kWholeWarp = 0xFFFFFFFF;

}  // namespace zerohop
