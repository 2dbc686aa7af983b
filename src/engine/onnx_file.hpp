#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "zerohop/tensor.hpp"

namespace onnx {
class ModelProto;
}

namespace zerohop {

/// An ONNX file that has been read and parsed once, and what it says of itself.
struct OnnxFile {
  std::filesystem::path path;
  /// Of the network and its weights, as hexadecimal digits.
  std::string hash;
  /// Initialisers are left out. Extents that the file leaves open are Shape::kDynamic.
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::map<std::string, std::string> metadata;
  /// The operator types that its graph uses.
  std::set<std::string> operators;

  /// Throws io.* when the file cannot be read, and model.invalid when it is not ONNX.
  static std::shared_ptr<const OnnxFile> load(const std::filesystem::path& path);

  /// For the native engine's importer. Weights that lie in other files are not in it.
  const onnx::ModelProto& model() const { return *model_; }

 private:
  std::shared_ptr<const onnx::ModelProto> model_;
};

}  // namespace zerohop
