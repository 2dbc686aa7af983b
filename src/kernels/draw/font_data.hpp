#pragma once

#include <cstdint>
#include <span>

namespace zerohop {

/// The label font's file. It is built in, so labels in its scripts look the same everywhere.
std::span<const std::uint8_t> font_data();

}  // namespace zerohop
