#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "zerohop/buffer.hpp"

namespace zerohop {

enum class DataType { Bool, UInt8, Int8, Int32, Int64, Float16, Float32, Float64 };

std::size_t size_of(DataType type);
std::string_view to_string(DataType type);

/// Up to eight extents or strides, held without the heap.
class Shape {
 public:
  static constexpr int kMaxRank = 8;
  /// In a model's signature, an extent that is chosen when the model is run.
  static constexpr std::int64_t kDynamic = -1;

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> extents);
  explicit Shape(std::span<const std::int64_t> extents);

  int rank() const { return rank_; }
  std::int64_t operator[](int axis) const { return extents_[axis]; }
  std::int64_t& operator[](int axis) { return extents_[axis]; }
  const std::int64_t* begin() const { return extents_.data(); }
  const std::int64_t* end() const { return extents_.data() + rank_; }
  /// The product of the extents.
  std::int64_t elements() const;

  friend bool operator==(const Shape&, const Shape&) = default;

 private:
  std::array<std::int64_t, kMaxRank> extents_{};
  int rank_ = 0;
};

/// Such as `[1, 3, ?, ?]`.
std::string to_string(const Shape& shape);

/// The name, type and shape of a tensor, such as a network's input or output.
struct TensorSpec {
  std::string name;
  DataType type = DataType::Float32;
  Shape shape;

  friend bool operator==(const TensorSpec&, const TensorSpec&) = default;
};

/// Such as `images: float32 [1, 3, ?, ?]`.
std::string to_string(const TensorSpec& spec);

/// A typed, strided view of a Buffer. Copying a Tensor copies no elements.
class Tensor {
 public:
  Tensor() = default;
  /// A dense, row-major tensor at the start of `buffer`.
  Tensor(Buffer buffer, DataType type, const Shape& shape);
  /// `strides` count elements. Every element must lie inside `buffer`.
  Tensor(Buffer buffer, DataType type, const Shape& shape, const Shape& strides);

  /// A dense tensor in new host memory, which is not initialised.
  static Tensor allocate(DataType type, const Shape& shape);

  const Buffer& buffer() const { return buffer_; }
  DataType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  bool is_dense() const;
  /// Whether it has the spec's type and shape. A dynamic extent fits any.
  bool fits(const TensorSpec& spec) const;
  explicit operator bool() const { return static_cast<bool>(buffer_); }

  /// The first element, in the memory that `buffer()` names.
  template <class T>
  T* data() const {
    return buffer_.as<T>();
  }

 private:
  Buffer buffer_;
  DataType type_ = DataType::Float32;
  Shape shape_;
  Shape strides_;
};

using Tensors = std::map<std::string, Tensor, std::less<>>;

}  // namespace zerohop
