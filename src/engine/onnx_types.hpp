#pragma once

#include <array>
#include <optional>
#include <utility>

#include "core/data_types.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

/// The numbers of TensorProto.DataType in the ONNX standard, which ONNX Runtime shares.
inline constexpr std::array<std::pair<int, DataType>, 8> kOnnxTypes{{
    {1, DataType::Float32},
    {2, DataType::UInt8},
    {3, DataType::Int8},
    {6, DataType::Int32},
    {7, DataType::Int64},
    {9, DataType::Bool},
    {10, DataType::Float16},
    {11, DataType::Float64},
}};

constexpr std::optional<DataType> from_onnx_type(std::int64_t number) {
  for (const auto& [known, type] : kOnnxTypes) {
    if (known == number) {
      return type;
    }
  }
  return std::nullopt;
}

constexpr int to_onnx_type(DataType type) {
  for (const auto& [number, known] : kOnnxTypes) {
    if (known == type) {
      return number;
    }
  }
  return 0;
}

}  // namespace zerohop
