#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"
#include "core/half.hpp"
#include "zerohop/geometry.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

/// A network's output of [batch, channels, height, width], with any strides.
struct Planes {
  const void* data = nullptr;
  /// Float32, Float16, UInt8, Int32 or Int64.
  DataType type = DataType::Float32;
  int channels = 0;
  Size size;
  std::int64_t item_stride = 0;
  std::int64_t channel_stride = 0;
  std::int64_t y_stride = 0;
  std::int64_t x_stride = 0;

  /// A tensor of three axes has one channel.
  static Planes in(const Tensor& output) {
    const Shape& shape = output.shape();
    const Shape& strides = output.strides();
    const int y = shape.rank() - 2;
    return {.data = output.data<void>(),
            .type = output.type(),
            .channels = y == 2 ? static_cast<int>(shape[1]) : 1,
            .size = {static_cast<int>(shape[y + 1]), static_cast<int>(shape[y])},
            .item_stride = strides[0],
            .channel_stride = strides[1],
            .y_stride = strides[y],
            .x_stride = strides[y + 1]};
  }

  ZEROHOP_SHARED bool is_real() const {
    return type == DataType::Float32 || type == DataType::Float16;
  }

  /// For planes that are real.
  ZEROHOP_SHARED float at(int item, int channel, int x, int y) const {
    const std::int64_t index = index_of(item, x, y) + channel * channel_stride;
    return type == DataType::Float16 ? static_cast<float>(static_cast<const Half*>(data)[index])
                                     : static_cast<const float*>(data)[index];
  }

  /// For the others.
  ZEROHOP_SHARED std::int64_t integer_at(int item, int x, int y) const {
    const std::int64_t index = index_of(item, x, y);
    if (type == DataType::UInt8) {
      return static_cast<const std::uint8_t*>(data)[index];
    }
    return type == DataType::Int32 ? static_cast<const std::int32_t*>(data)[index]
                                   : static_cast<const std::int64_t*>(data)[index];
  }

 private:
  ZEROHOP_SHARED std::int64_t index_of(int item, int x, int y) const {
    return item * item_stride + y * y_stride + x * x_stride;
  }
};

}  // namespace zerohop
