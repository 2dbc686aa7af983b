#pragma once

#include <string_view>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {

/// Throws unless `value` lies in [least, most]. NaN does not.
template <class T>
void require_within(std::string_view option, T value, T least, T most) {
  if (!(value >= least && value <= most)) {
    throw Error("misconfig.option", fmt::format("{} is {}", option, value),
                fmt::format("use a value from {} to {}", least, most))
        .with_values(fmt::format("{}", value), fmt::format("{} to {}", least, most));
  }
}

}  // namespace zerohop
