#pragma once

#include "engine/openvino/api.hpp"
#include "zerohop/error.hpp"

namespace zerohop::testing {

inline bool has_openvino() {
  try {
    vino::api();
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace zerohop::testing
