#pragma once

#include <map>
#include <string>

#include "engine/onnx_file.hpp"

namespace onnx {
class TensorProto;
}

namespace zerohop {

/// The main graph's initialisers and constants, by name. They last as long as the file.
std::map<std::string, const onnx::TensorProto*> weights_of(const OnnxFile& file);

/// How many elements those hold, by ONNX's number for their type.
std::map<int, double> count_weights(const OnnxFile& file);

}  // namespace zerohop
