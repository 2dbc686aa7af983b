#pragma once

#include "zerohop/tensor.hpp"

namespace zerohop {

constexpr bool is_floating(DataType type) {
  return type == DataType::Float16 || type == DataType::Float32 || type == DataType::Float64;
}

}  // namespace zerohop
