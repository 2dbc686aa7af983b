#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "core/arithmetic.hpp"
#include "core/data_types.hpp"
#include "core/half.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

template <class Value>
ZEROHOP_SHARED bool is_nan(Value value) {
  return value != value;
}

/// As static_cast, but defined for every number, and alike on each device: one that is out of
/// range becomes the nearest limit, and NaN becomes 0. An integer wraps around.
template <class Integer, class Value>
ZEROHOP_SHARED Integer to_integer(Value value) {
  if constexpr (std::is_floating_point_v<Value>) {
    constexpr Integer kLeast = std::numeric_limits<Integer>::min();
    constexpr Integer kMost = std::numeric_limits<Integer>::max();
    if (value >= static_cast<Value>(kMost)) {
      return kMost;
    }
    if (value <= static_cast<Value>(kLeast)) {
      return kLeast;
    }
    if (is_nan(value)) {
      return 0;
    }
  }
  return static_cast<Integer>(value);
}

/// A dense tensor's elements, whatever their type. `Value` is float, double or int64_t.
struct DenseElements {
  void* data = nullptr;
  DataType type = DataType::Float32;

  static DenseElements of(const Tensor& tensor) { return {tensor.data<void>(), tensor.type()}; }

  /// Floating-point elements must not be read as int64_t.
  template <class Value>
  ZEROHOP_SHARED Value get(std::int64_t index) const {
    switch (type) {
      case DataType::Bool:
        return static_cast<Value>(at<std::uint8_t>(index) != 0);
      case DataType::UInt8:
        return static_cast<Value>(at<std::uint8_t>(index));
      case DataType::Int8:
        return static_cast<Value>(at<std::int8_t>(index));
      case DataType::Int32:
        return static_cast<Value>(at<std::int32_t>(index));
      case DataType::Int64:
        return static_cast<Value>(at<std::int64_t>(index));
      case DataType::Float16:
        return static_cast<Value>(static_cast<float>(at<Half>(index)));
      case DataType::Float32:
        return static_cast<Value>(at<float>(index));
      case DataType::Float64:
        break;
    }
    return static_cast<Value>(at<double>(index));
  }

  template <class Value>
  ZEROHOP_SHARED void set(std::int64_t index, Value value) const {
    // A double goes to half precision in one step, so that it is rounded only once.
    using Real = std::conditional_t<std::is_same_v<Value, double>, double, float>;
    switch (type) {
      case DataType::Bool:
        at<std::uint8_t>(index) = value != 0 ? 1 : 0;
        break;
      case DataType::UInt8:
        at<std::uint8_t>(index) = to_integer<std::uint8_t>(value);
        break;
      case DataType::Int8:
        at<std::int8_t>(index) = to_integer<std::int8_t>(value);
        break;
      case DataType::Int32:
        at<std::int32_t>(index) = to_integer<std::int32_t>(value);
        break;
      case DataType::Int64:
        at<std::int64_t>(index) = to_integer<std::int64_t>(value);
        break;
      case DataType::Float16:
        at<Half>(index) = static_cast<Half>(static_cast<Real>(value));
        break;
      case DataType::Float32:
        at<float>(index) = static_cast<float>(value);
        break;
      case DataType::Float64:
        at<double>(index) = static_cast<double>(value);
        break;
    }
  }

  /// Calls `visit` with a zero of the cheapest `Value` that holds every element exactly.
  template <class Visit>
  ZEROHOP_SHARED void with_exact_type(const Visit& visit) const {
    if (type == DataType::Float64) {
      visit(double{});
    } else if (is_floating(type)) {
      visit(float{});
    } else {
      visit(std::int64_t{});
    }
  }

 private:
  template <class Stored>
  ZEROHOP_SHARED Stored& at(std::int64_t index) const {
    return static_cast<Stored*>(data)[index];
  }
};

}  // namespace zerohop
