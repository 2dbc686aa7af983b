#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/onnx_file.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop::ort {

enum class Provider { Cpu, Cuda, TensorRt };

struct SessionOptions {
  Provider provider = Provider::Cpu;
  /// Of the CPU, for one call.
  int threads = 1;
  /// For the GPU providers: the card, and the cudaStream_t that all their work goes on.
  int gpu = 0;
  void* stream = nullptr;
  /// The CUDA provider may then multiply FP32 values with only ten bits of their mantissas.
  bool allows_tf32 = true;
  /// Where TensorRT keeps the engines that it builds for this model.
  std::filesystem::path engine_folder;
  /// How the name of the profiler's file begins. Empty leaves the profiler off.
  std::filesystem::path profile;
};

/// Such as "1.24.2". Like everything here, it loads ONNX Runtime if nothing has yet.
std::string version();

/// Throws resource.provider unless the GPU provider of these options starts.
void require_provider(const SessionOptions& options);

/// A model inside ONNX Runtime. Several threads may run its bindings at once.
class Session {
 public:
  /// The dense tensors of one call, in the file's order, as ONNX Runtime sees them.
  struct Binding;

  Session(std::shared_ptr<const OnnxFile> file, const SessionOptions& options);
  ~Session();

  /// Runs the model once, into host memory that ONNX Runtime allocates, since a file need not say
  /// the shapes of its outputs.
  std::vector<Tensor> evaluate(std::span<const Tensor> inputs);

  /// The caller keeps the tensors alive.
  std::shared_ptr<Binding> bind(std::span<const Tensor> inputs, std::span<const Tensor> outputs);
  /// On the CPU the outputs are written when it returns; on a GPU the work is only enqueued.
  void run(Binding& binding);

  /// Stops the profiler, and gives the file that it wrote.
  std::filesystem::path end_profile();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace zerohop::ort
