#pragma once

#include <string_view>

namespace zerohop {

/// What runs a network.
enum class Backend {
  /// On a GPU the native engine, and on the CPU OpenVINO for larger convolutional networks. ONNX
  /// Runtime takes the rest, and whatever those two cannot run.
  Auto,
  /// zerohop's own engine: FP16, as a CUDA graph.
  Native,
  /// ONNX Runtime's CPU or CUDA provider, whichever suits the run's device.
  OnnxRuntime,
  /// ONNX Runtime's TensorRT provider.
  TensorRt,
  /// OpenVINO. It computes on the CPU, whatever the run's device.
  OpenVino,
};

/// The floating-point type that a network computes in. Quantised layers keep their integers. One
/// that is named is honoured or refused, and Backend::Auto looks for a back end that has it.
enum class Precision {
  /// FP16 on the native engine and TensorRT, and the file's own on ONNX Runtime. OpenVINO takes
  /// BF16
  /// for a convolutional detector on a CPU that has it, and else FP32.
  Auto,
  Fp32,
  Bf16,
  Fp16,
};

std::string_view to_string(Backend backend);
std::string_view to_string(Precision precision);

}  // namespace zerohop
