#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "zerohop/device.hpp"
#include "zerohop/error.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

enum class Role {
  /// Makes samples. It has no input.
  Source,
  /// Takes samples and passes samples on.
  Step,
  /// Passes samples on to Run::pull. No node follows it.
  Output,
};

enum class Place {
  /// The node gets data that the host can read, with all earlier work on it done.
  Host,
  /// The node gets data on the run's device. On a GPU it only enqueues work, on its own stream,
  /// and cannot use Sample::objects or Sample::set_objects. A run on several devices makes one such
  /// node for each, which gets that device's streams; a source or a node that makes streams runs on
  /// the first alone.
  Device,
};

enum class Need { No, IfPresent, Yes };

/// What a node needs and gives. A run is checked and planned from these before any node opens.
struct Contract {
  /// The kind of node, for reports and errors. Several nodes may share one.
  std::string name = "node";
  Role role = Role::Step;
  Place place = Place::Host;

  Need needs_image = Need::No;
  Need needs_objects = Need::No;
  Need needs_packet = Need::No;
  std::vector<std::string> needs_tensors;

  /// What it gives replaces what the sample had.
  bool gives_image = false;
  bool gives_objects = false;
  bool gives_packet = false;
  /// Dense tensors, for one sample. Extents that only the run shows are Shape::kDynamic, and a
  /// shape with no axes allows any.
  std::vector<TensorSpec> gives_tensors;
  /// The tensors that it needs go no further, unless it gives them again.
  bool consumes_tensors = false;

  /// The most objects that it gives a frame; when unset, as many as it gets.
  std::optional<int> max_objects;
  /// Asks the detector before it for objects down to this score, beneath its confidence.
  std::optional<float> weakest_score;
  /// A batch costs it the same full or not, so the run waits a little for a full one.
  bool prefers_full_batches = false;
  /// The most samples of a stream that it keeps between calls, to look back at or to emit later.
  /// Their memory is on loan, and the run sets that much more aside.
  int keeps = 0;
  /// A sample that it has not emitted when a call returns may still come. A join after such a node
  /// learns that a frame was dropped only from a later one.
  bool emits_later = false;
  /// It adds streams of its own, as a source does, and passes on none of those that reach it.
  bool makes_streams = false;

  /// Checked up front, so that a run neither fails late nor overwrites its own input.
  std::vector<std::filesystem::path> reads;
  std::vector<std::filesystem::path> writes;
};

/// A node's view of its run.
class NodeContext {
 public:
  /// Where this node runs: the CPU for Place::Host.
  virtual Device device() const = 0;
  /// The cudaStream_t that this node enqueues on, or null on the CPU.
  virtual void* cuda_stream() const = 0;
  /// The most samples that one call of Node::process gets.
  virtual int batch_size() const = 0;
  /// The streams that reach this node, of those that have been added so far.
  virtual std::vector<std::shared_ptr<const Stream>> streams() const = 0;

  /// Borrows memory on the node's device, for an image or a tensor that it gives, or for scratch. A
  /// pool's buffers are all as large as its largest, so number a pool from 0 for each kind of
  /// thing.
  virtual Buffer acquire(std::size_t size, int pool = 0) = 0;

  /// Passes a sample on when the current call returns. A sample that is not emitted is dropped.
  virtual void emit(Sample sample) = 0;

  /// For sources, and the first two for a node that makes streams. A source is called until it
  /// finishes, which also ends its open streams.
  virtual std::shared_ptr<const Stream> add_stream(Stream stream) = 0;
  virtual void end_stream(int stream) = 0;
  virtual void finish() = 0;

  /// These two may be called from any thread. The run goes on after either; it throws the first
  /// such error once it has ended. To stop the run at once, throw instead.
  virtual void warn(std::string message) = 0;
  virtual void defer_error(const Error& error) = 0;

 protected:
  ~NodeContext() = default;
};

/// One step of a run. Its functions are called one at a time, and never after one has thrown.
class Node {
 public:
  virtual ~Node() = default;

  virtual Contract contract() const = 0;

  /// For a node whose tensors depend on those that reach it. It completes its contract, or throws
  /// if they do not suit it. Called once, before the node opens.
  virtual void fit(std::span<const TensorSpec> /*arriving*/, Contract& /*contract*/) {}

  /// Called once, while the run is built, after the nodes before it have opened. If the build
  /// then fails, the node is destroyed with no further call.
  virtual void open(NodeContext& /*context*/) {}

  /// Called before the batch that holds a stream's first sample, or one whose size, image
  /// size or tensor shapes differ from those of the sample before it.
  virtual void stream_started(const Sample& /*first*/, NodeContext& /*context*/) {}
  virtual void stream_changed(const Sample& /*first*/, NodeContext& /*context*/) {}

  /// A batch may mix streams; each stream's samples are in order. A source gets empty batches,
  /// and should return soon even when it has nothing to emit.
  ///
  /// The memory of each sample that is given or emitted stays valid until the call has returned
  /// and the work that it enqueued is done.
  virtual void process(std::span<Sample> batch, NodeContext& context) = 0;

  /// Called after the last batch of a stream that has started, unless the run is cut short.
  virtual void stream_ended(int /*stream*/, NodeContext& /*context*/) {}

  /// Called last, also when the run is cut short by Run::stop or by another node's failure.
  virtual void close(NodeContext& /*context*/) {}
};

}  // namespace zerohop
