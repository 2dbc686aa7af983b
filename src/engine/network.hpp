#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/queue.hpp"
#include "engine/onnx_file.hpp"
#include "zerohop/backend.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

struct NetworkRequest {
  std::shared_ptr<const OnnxFile> file;
  Backend backend = Backend::Auto;
  /// The most items that one call runs, whatever batch the file was exported with.
  int batch = 1;
  /// The shape of each input for one item, so with a leading 1.
  std::vector<Shape> input_shapes;
  /// Where tuning results and built engines are kept.
  std::filesystem::path cache_folder;
  /// Dense inputs of one item, for a back end that must run once to learn its outputs' shapes.
  /// Empty means zeros, which not every network survives: it may divide by an integer.
  std::vector<Tensor> example;
  Precision precision = Precision::Auto;
  /// Later samples may have other shapes, each of which opens the network again.
  bool shapes_may_change = false;
  /// Its results are known to stand BF16, which Precision::Auto may then take.
  bool stands_bf16 = false;
};

/// A network that is ready to run on one queue, with fixed shapes and buffers of its own.
///
/// Its tensors have the file's axes, the first being the batch. The back end chooses their
/// strides, and for floating-point ones whether they are Float16 or Float32. They lie in memory
/// that kernels on the queue can use, and never move.
class Network {
 public:
  virtual ~Network() = default;

  /// Callers write the elements alone; any padding between them belongs to the network.
  virtual std::span<const Tensor> inputs() const = 0;
  virtual std::span<const Tensor> outputs() const = 0;

  /// Enqueues the network over the first `count` items. An item's result depends neither on the
  /// other items nor on its place among them.
  virtual void enqueue(int count) = 0;
};

struct OpenedNetwork {
  std::unique_ptr<Network> network;
  /// Never Auto.
  Backend backend = Backend::Auto;
  /// For the report: precision, use of the cache, and why `auto` passed another back end over.
  std::string detail;
  bool is_on_gpu = false;
};

/// A named back end opens or throws; only Auto falls back. A named precision is never changed.
OpenedNetwork open_network(Queue& queue, const NetworkRequest& request);
/// The same, but it gives nothing where an output turns out to have no batch axis.
std::optional<OpenedNetwork> open_if_batched(Queue& queue, const NetworkRequest& request);

/// What open_network would choose. It says nothing of this machine, or of where the file lies.
struct NetworkPreview {
  /// Never Auto.
  Backend backend = Backend::Auto;
  std::string detail;
  /// The native engine's steps, and the memory that it needs for them.
  std::vector<std::string> layers;
  std::uint64_t bytes = 0;
};

/// It needs no device, and throws what open_network would for a back end that does not suit.
NetworkPreview preview_network(DeviceKind device, const NetworkRequest& request);

}  // namespace zerohop
