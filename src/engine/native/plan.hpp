#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/native/coding.hpp"
#include "engine/native/layout.hpp"
#include "engine/native/operations.hpp"
#include "engine/onnx_file.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop::native {

/// Kernels on images take this many FP16 channels, 16 bytes, at a time.
inline constexpr std::int64_t kChannelGroup = 8;
/// The same for Int8 channels.
inline constexpr std::int64_t kByteGroup = 16;
/// The channels that an input image with no more than these is padded to.
inline constexpr std::int64_t kNarrowChannels = 4;
/// Of each storage, in bytes.
inline constexpr std::size_t kStorageAlignment = 256;

/// How an element is stored.
struct Format {
  /// Float16, Float32 or Int8. Only the copy that makes an output writes any other type.
  DataType type = DataType::Float16;
  /// Of Int8 elements.
  Coding coding;

  constexpr bool is_quantised() const { return type == DataType::Int8; }
  constexpr std::int64_t channel_group() const {
    return is_quantised() ? kByteGroup : kChannelGroup;
  }

  friend bool operator==(const Format&, const Format&) = default;
};

/// For an output of Int64, Int32, UInt8 or Bool.
ZEROHOP_SHARED void write_integer(DataType type, void* data, std::int64_t offset, float value) {
  const auto whole = static_cast<std::int32_t>(value);
  if (type == DataType::Int64) {
    static_cast<std::int64_t*>(data)[offset] = whole;
  } else if (type == DataType::Int32) {
    static_cast<std::int32_t*>(data)[offset] = whole;
  } else {
    static_cast<std::uint8_t*>(data)[offset] = static_cast<std::uint8_t>(whole);
  }
}

/// Memory that holds the same elements for each item of the batch, one item after another.
struct Storage {
  Format format;
  /// For one item.
  std::int64_t elements = 0;
  /// It lies among the plan's constants, once for all items; the others lie in the arena.
  bool is_constant = false;
  /// It has elements that may be read but never written, so it starts as zeros and is not shared.
  bool is_padded = false;
  /// In bytes.
  std::size_t offset = 0;

  std::int64_t item_stride() const {
    return is_constant ? 0 : round_up(elements, format.channel_group());
  }
  std::size_t element_bytes() const { return size_of(format.type); }
};

struct View {
  int storage = 0;
  Layout layout;
};

/// One kernel. Operands come broadcast. The images of Convolve, MaxPool, Upsample and Resample are
/// FP16 or Int8 with channels innermost, and their views include the padding channels.
struct Step {
  std::string name;
  Computation computation;
  std::vector<View> inputs;
  View output;
  /// The earlier steps that must be done first. Any others may run beside it.
  std::vector<int> after;
};

/// A compiled network: everything but the choice of kernels.
struct Plan {
  int batch = 1;
  std::vector<Storage> storages;
  std::vector<Step> steps;
  std::vector<View> inputs;
  std::vector<View> outputs;
  std::vector<std::byte> constants;
  std::size_t arena_bytes = 0;

  const Storage& storage_of(const View& view) const { return storages[view.storage]; }
  std::size_t bytes_of(const Storage& storage) const {
    return storage.item_stride() * batch * storage.element_bytes();
  }
  bool multiplies_integers(const Step& step) const;
  /// Such as "FP16", or "INT8 in 52 of 63 convolutions, else FP16".
  std::string precision() const;
  /// Inputs or outputs as tensors over the whole batch.
  std::vector<Tensor> tensors_in(const Buffer& arena, const std::vector<View>& views) const;
};

/// Throws model.operator, and says what is missing, when the engine cannot run the file.
Plan compile(const OnnxFile& file, std::span<const Shape> input_shapes, int batch);

/// Whether kernels that take `group` channels at a time can take a view with this layout as it is.
bool is_aligned_image(const Layout& layout, std::int64_t group);
/// The same for the attention kernel, whose rows lie along the last axis.
bool has_aligned_rows(const Layout& layout);

/// All that a kernel depends on, so steps with equal signatures can share one.
std::string signature(const Plan& plan, const Step& step);
/// A line for each step.
std::string to_string(const Plan& plan);

}  // namespace zerohop::native
