#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/onnx_file.hpp"
#include "zerohop/benchmark.hpp"

namespace zerohop::ort {

/// Each layer's median time over a few calls of the CPU provider, by ONNX Runtime's own profiler.
/// The inputs are dense and in host memory. The layers are those left after its optimisations.
std::vector<LayerTime> time_layers(const std::shared_ptr<const OnnxFile>& file,
                                   std::span<const Tensor> inputs);

}  // namespace zerohop::ort
