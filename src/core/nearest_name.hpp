#pragma once

#include <span>
#include <string_view>

namespace zerohop {

/// The one of `names` that the fewest typing slips turn into `written`, whatever its case. Ties go
/// to the earlier name. Empty when there are none.
std::string_view nearest_name(std::string_view written, std::span<const std::string_view> names);

}  // namespace zerohop
