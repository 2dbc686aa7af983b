#pragma once

#include <map>

#include "engine/onnx_file.hpp"

namespace zerohop {

/// How many elements the main graph's initialisers and constants hold, by ONNX's number for their
/// type. Those in other files count too.
std::map<int, double> count_weights(const OnnxFile& file);

}  // namespace zerohop
