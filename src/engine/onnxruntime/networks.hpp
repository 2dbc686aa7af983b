#pragma once

#include <string>

#include "engine/onnxruntime/session.hpp"
#include "engine/runner_network.hpp"

namespace zerohop::ort {

/// The CPU and CUDA providers compute in the file's own types, and TensorRT's in FP16.
bool honours(Precision precision, const OnnxFile& file, Provider provider);
/// Names the provider and its precision. Throws misconfig.backend unless it honours `precision`.
std::string describe(Precision precision, const OnnxFile& file, Provider provider);

OpenedNetwork open_on_cpu(Queue& queue, const NetworkRequest& request, Route route);
OpenedNetwork open_on_gpu(Queue& queue, const NetworkRequest& request, Provider provider);

}  // namespace zerohop::ort
