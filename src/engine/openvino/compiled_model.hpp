#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/onnx_file.hpp"
#include "engine/openvino/api.hpp"
#include "engine/openvino/shutdown.hpp"
#include "zerohop/benchmark.hpp"

namespace zerohop::vino {

struct CompileOptions {
  /// Of one call.
  std::vector<Shape> input_shapes;
  /// Not Auto.
  Precision precision = Precision::Fp32;
  /// Otherwise quantised layers round as the file says, but compute in floating point.
  bool uses_integer_kernels = false;
  /// How many calls run side by side, and the threads of each.
  int streams = 1;
  int threads_per_stream = 1;
  bool times_layers = false;
  /// Empty keeps nothing.
  std::filesystem::path cache_folder;
};

/// A model that OpenVINO has compiled for this CPU, with the threads that run it.
class CompiledModel {
 public:
  /// Throws model.unsupported, or misconfig.backend if the CPU lacks the precision.
  CompiledModel(std::shared_ptr<const OnnxFile> file, const CompileOptions& options);

  /// For the report: the precision, the threads and the use of the cache.
  const std::string& detail() const { return detail_; }

 private:
  friend class Call;

  std::shared_ptr<const OnnxFile> file_;
  /// What it was imported from, if it was. OpenVINO may go on reading its weights there.
  std::string exported_;
  Kept<Compiled> compiled_;
  std::string detail_;
};

/// A call that can be made again and again, on dense tensors that the caller keeps alive, as it
/// does the model.
class Call {
 public:
  Call(const CompiledModel& model, std::span<const Tensor> inputs);

  /// It runs the model once if they do not follow from the inputs' shapes.
  std::vector<Shape> output_shapes();
  void bind_outputs(std::span<const Tensor> outputs);

  /// Hands the call to the model's threads.
  void start();
  /// Sleeps until the outputs are written.
  void wait();

  /// Each layer's mean time, if the model was compiled to take them.
  std::vector<LayerTime> layer_times() const;

 private:
  void bind(std::span<const Tensor> tensors, Api::SetTensor set);
  std::vector<Shape> current_output_shapes() const;
  void check_run(Status status) const;

  const OnnxFile* file_;
  Kept<InferRequest> request_;
};

}  // namespace zerohop::vino
