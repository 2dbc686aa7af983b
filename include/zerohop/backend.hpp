#pragma once

#include <string_view>

namespace zerohop {

/// What runs a network.
enum class Backend {
  /// The native engine on a GPU when it has every operator, else ONNX Runtime.
  Auto,
  /// zerohop's own engine: FP16, as a CUDA graph.
  Native,
  /// ONNX Runtime's CPU or CUDA provider, whichever suits the run's device.
  OnnxRuntime,
  /// ONNX Runtime's TensorRT provider.
  TensorRt,
  /// OpenVINO, on the CPU.
  OpenVino,
};

/// The floating-point type that a network computes in. Quantised layers keep their integers.
enum class Precision {
  /// The fastest that the back end has on this hardware.
  Auto,
  Fp32,
  Bf16,
  Fp16,
};

std::string_view to_string(Backend backend);
std::string_view to_string(Precision precision);

}  // namespace zerohop
