#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/map/elements.hpp"
#include "kernels/map/mapper.hpp"

// Every tensor here is dense, and every axis is counted from the first.

namespace zerohop {

/// Sets 32-bit words to 0.
struct ClearJob {
  Grid grid;
  int* words = nullptr;

  template <class T>
  static ClearJob of(T* values, std::int64_t count) {
    constexpr std::int64_t kWordBytes = sizeof(int);
    return {{1, count * std::int64_t{sizeof(T)} / kWordBytes}, reinterpret_cast<int*>(values)};
  }

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t column) const { words[column] = 0; }
};

struct CastJob {
  Grid grid;
  DenseElements from;
  DenseElements to;

  static CastJob of(const Tensor& from, const Tensor& to);

  ZEROHOP_SHARED void run(std::int64_t /*row*/, std::int64_t column) const {
    from.with_exact_type([&](auto zero) { to.set(column, from.get<decltype(zero)>(column)); });
  }
};

/// The integer n stands for (n - zero_point) * scale.
struct Quantization {
  float scale = 1;
  int zero_point = 0;
};

/// ONNX's QuantizeLinear where `from` is floating-point, and its DequantizeLinear where it is not.
struct QuantizeJob {
  /// A row's elements share their Quantization.
  Grid grid;
  DenseElements from;
  DenseElements to;
  /// On the device.
  const Quantization* table = nullptr;
  std::int64_t table_size = 0;

  /// `table` holds one Quantization for the whole tensor, or one for each index of `axis`.
  static QuantizeJob of(const Tensor& from, const Tensor& to, const Buffer& table, int axis);

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    const std::int64_t index = row * grid.columns + column;
    const Quantization entry = table[table_size == 1 ? 0 : row % table_size];
    if (is_floating(from.type)) {
      const float steps = std::rint(from.get<float>(index) / entry.scale);
      to.set(index, (is_nan(steps) ? 0.0F : steps) + static_cast<float>(entry.zero_point));
    } else {
      const std::int64_t steps = from.get<std::int64_t>(index) - entry.zero_point;
      to.set(index, static_cast<float>(steps) * entry.scale);
    }
  }
};

struct ArgMaxJob {
  /// The axes before the one that is searched, and those after it.
  Grid grid;
  std::int64_t length = 0;
  DenseElements from;
  std::int64_t* to = nullptr;

  /// The axis must not be empty.
  static ArgMaxJob of(const Tensor& from, const Tensor& to, int axis);

  ZEROHOP_SHARED void run(std::int64_t row, std::int64_t column) const {
    from.with_exact_type([&](auto zero) {
      to[row * grid.columns + column] =
          search<decltype(zero)>(row * length * grid.columns + column);
    });
  }

 private:
  /// The first of equals wins, and NaN is greater than any number, as in NumPy.
  template <class Value>
  ZEROHOP_SHARED std::int64_t search(std::int64_t start) const {
    std::int64_t best_index = 0;
    auto best = from.get<Value>(start);
    for (std::int64_t index = 1; index < length && !is_nan(best); ++index) {
      const auto value = from.get<Value>(start + index * grid.columns);
      if (value > best || is_nan(value)) {
        best = value;
        best_index = index;
      }
    }
    return best_index;
  }
};

}  // namespace zerohop
