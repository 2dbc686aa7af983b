#pragma once

#include <string_view>

namespace zerohop {

/// Of the library that is loaded, such as "0.1.0".
std::string_view version();

}  // namespace zerohop
