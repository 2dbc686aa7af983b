#pragma once

#include <string>

#include "zerohop/error.hpp"

namespace zerohop {

/// For a state that no input should be able to cause.
inline Error internal_error(const std::string& cause) {
  return {"internal.bug", cause, "this is a fault in zerohop, please report it"};
}

inline void ensure(bool holds, const char* cause) {
  if (!holds) {
    throw internal_error(cause);
  }
}

}  // namespace zerohop
