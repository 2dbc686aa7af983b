#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "casters.hpp"
#include "node_call.hpp"

// Both sides of DLPack, by which arrays pass between libraries without a copy.

namespace zerohop::python {

/// An array of either side's.
struct Strided {
  /// Holds all its elements.
  Buffer buffer;
  std::byte* first = nullptr;
  DataType type = DataType::Float32;
  Shape shape;
  /// In elements. They may be negative.
  Shape strides;
  std::shared_ptr<NodeCall> call;
};

/// Borrows the memory of anything that has `__dlpack__`. The work that fills it is done before any
/// of the run's.
Strided from_dlpack(nb::handle array);

/// The arguments of `__dlpack__`.
struct DlpackRequest {
  std::optional<std::int64_t> stream;
  std::optional<std::array<int, 2>> max_version;
  std::optional<std::array<int, 2>> device;
  std::optional<bool> copy;
};

nb::object to_dlpack(const Strided& array, const DlpackRequest& request);
/// As `__dlpack_device__` gives it.
std::array<int, 2> dlpack_device(const Buffer& buffer);

}  // namespace zerohop::python
