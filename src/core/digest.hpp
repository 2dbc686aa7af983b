#pragma once

#include <string>
#include <string_view>

namespace zerohop {

/// 32 hexadecimal digits that tell contents apart. It is fast, and no defence against forgery.
std::string digest(std::string_view bytes);

}  // namespace zerohop
