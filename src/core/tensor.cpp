#include "zerohop/tensor.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "zerohop/error.hpp"

namespace zerohop {
namespace {

struct TypeTraits {
  std::string_view name;
  std::size_t size;
};

TypeTraits traits_of(DataType type) {
  switch (type) {
    case DataType::Bool:
      return {"bool", 1};
    case DataType::UInt8:
      return {"uint8", 1};
    case DataType::Int8:
      return {"int8", 1};
    case DataType::Int32:
      return {"int32", 4};
    case DataType::Int64:
      return {"int64", 8};
    case DataType::Float16:
      return {"float16", 2};
    case DataType::Float32:
      return {"float32", 4};
    case DataType::Float64:
      return {"float64", 8};
  }
  return {};
}

Shape dense_strides(const Shape& shape) {
  Shape strides = shape;
  std::int64_t stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  return strides;
}

bool lies_within(const Shape& shape, const Shape& strides, std::int64_t capacity) {
  const auto negative = [](std::int64_t value) { return value < 0; };
  if (shape.rank() != strides.rank() || std::ranges::any_of(shape, negative) ||
      std::ranges::any_of(strides, negative)) {
    return false;
  }
  std::int64_t last = 0;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    last += (shape[axis] - 1) * strides[axis];
  }
  return shape.elements() == 0 || last < capacity;
}

}  // namespace

std::size_t size_of(DataType type) {
  return traits_of(type).size;
}

std::string_view to_string(DataType type) {
  return traits_of(type).name;
}

Shape::Shape(std::initializer_list<std::int64_t> extents)
    : Shape(std::span(extents.begin(), extents.size())) {}

Shape::Shape(std::span<const std::int64_t> extents) : rank_(static_cast<int>(extents.size())) {
  if (rank_ > kMaxRank) {
    throw Error("misconfig.bounds", fmt::format("a shape has {} axes", rank_),
                fmt::format("use at most {}", kMaxRank));
  }
  std::ranges::copy(extents, extents_.begin());
}

std::int64_t Shape::elements() const {
  return std::accumulate(begin(), end(), std::int64_t{1}, std::multiplies<>());
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (int axis = 0; axis < shape.rank(); ++axis) {
    text += axis == 0 ? "" : ", ";
    text += shape[axis] == Shape::kDynamic ? "?" : std::to_string(shape[axis]);
  }
  return text + "]";
}

std::string to_string(const TensorSpec& spec) {
  return fmt::format("{}: {} {}", spec.name, to_string(spec.type), to_string(spec.shape));
}

Tensor::Tensor(Buffer buffer, DataType type, const Shape& shape)
    : Tensor(std::move(buffer), type, shape, dense_strides(shape)) {}

Tensor::Tensor(Buffer buffer, DataType type, const Shape& shape, const Shape& strides)
    : buffer_(std::move(buffer)), type_(type), shape_(shape), strides_(strides) {
  if (!lies_within(shape, strides, static_cast<std::int64_t>(buffer_.size() / size_of(type)))) {
    throw Error("misconfig.bounds",
                fmt::format("a {} tensor of shape {} and strides {} does not fit {} bytes",
                            to_string(type), to_string(shape), to_string(strides), buffer_.size()),
                "give it a buffer that holds every element");
  }
}

Tensor Tensor::allocate(DataType type, const Shape& shape) {
  auto bytes = static_cast<std::int64_t>(size_of(type));
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) {
      throw Error("misconfig.bounds", fmt::format("no tensor has the shape {}", to_string(shape)),
                  "give each axis a size, and keep their product within memory");
    }
  }
  return {Buffer::allocate(bytes), type, shape};
}

bool Tensor::fits(const TensorSpec& spec) const {
  const auto allows = [](std::int64_t wanted, std::int64_t extent) {
    return wanted == Shape::kDynamic || wanted == extent;
  };
  return type_ == spec.type && std::ranges::equal(spec.shape, shape_, allows);
}

bool Tensor::is_dense() const {
  // NumPy gives an empty array any strides.
  if (shape_.elements() == 0) {
    return true;
  }
  const Shape dense = dense_strides(shape_);
  for (int axis = 0; axis < shape_.rank(); ++axis) {
    if (shape_[axis] > 1 && strides_[axis] != dense[axis]) {
      return false;
    }
  }
  return true;
}

}  // namespace zerohop
