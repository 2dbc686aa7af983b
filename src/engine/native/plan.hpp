#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/native/layout.hpp"
#include "engine/native/operations.hpp"
#include "engine/onnx_file.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop::native {

/// Kernels on images take this many FP16 channels, 16 bytes, at a time.
inline constexpr std::int64_t kChannelGroup = 8;
/// The channels that an input image with no more than these is padded to.
inline constexpr std::int64_t kNarrowChannels = 4;
/// Of each storage, in bytes.
inline constexpr std::size_t kStorageAlignment = 256;

/// Memory that holds the same elements for each item of the batch, one item after another.
struct Storage {
  /// Float16 or Float32.
  DataType type = DataType::Float16;
  /// For one item.
  std::int64_t elements = 0;
  /// It lies among the plan's constants, once for all items; the others lie in the arena.
  bool is_constant = false;
  /// It has channels that may be read but never written, so it starts as zeros and is not shared.
  bool is_padded = false;
  /// In bytes.
  std::size_t offset = 0;

  std::int64_t item_stride() const { return is_constant ? 0 : round_up(elements, kChannelGroup); }
};

struct View {
  int storage = 0;
  Layout layout;
};

/// One kernel. Operands come broadcast. The images of Convolve, MaxPool and Upsample are FP16 with
/// channels innermost, and their views include the padding channels.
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
    return storage.item_stride() * batch * size_of(storage.type);
  }
  /// Inputs or outputs as tensors over the whole batch.
  std::vector<Tensor> tensors_in(const Buffer& arena, const std::vector<View>& views) const;
};

/// Throws model.operator, and says what is missing, when the engine cannot run the file.
Plan compile(const OnnxFile& file, std::span<const Shape> input_shapes, int batch);

/// Whether kernels on images can take an FP16 view with this layout as it is.
bool is_aligned_image(const Layout& layout, std::int64_t group = kChannelGroup);

/// All that a kernel depends on, so steps with equal signatures can share one.
std::string signature(const Plan& plan, const Step& step);
/// A line for each step.
std::string to_string(const Plan& plan);

}  // namespace zerohop::native
