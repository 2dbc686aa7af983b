#pragma once

#include <cstdint>
#include <span>

namespace zerohop {

/// The label font's file. It is built in, so labels look the same on every machine.
std::span<const std::uint8_t> font_data();

}  // namespace zerohop
