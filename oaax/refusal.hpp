#pragma once

#include <stdexcept>
#include <string>

#include "abi.h"

namespace zerohop::oaax {

/// A failure that has its status already.
struct Refusal : std::runtime_error {
  Refusal(OaaxStatus given, const std::string& words) : std::runtime_error(words), status(given) {}

  OaaxStatus status;
};

}  // namespace zerohop::oaax
