#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/tensor.hpp"

namespace onnx {
class ModelProto;
}

namespace zerohop {

/// An ONNX file that has been read and parsed once, and what it says of itself.
struct OnnxFile {
  /// A back end may open `path` itself only for a File. A rewritten network counts as a Package.
  enum class Origin { File, Package, Rewritten };
  /// The most that Protocol Buffers can hold.
  static constexpr std::int64_t kMostBytes = (std::int64_t{2} << 30) - 1;
  /// The path of one that came as bytes. Like a packaged one, it has no files beside it.
  static constexpr std::string_view kInMemory = "<memory>";

  /// The file, or the package that holds it.
  std::filesystem::path path;
  Origin origin = Origin::File;
  /// The files that hold its external data. A package has none.
  std::vector<std::filesystem::path> weight_files;
  /// Of the network and its weights, as hexadecimal digits.
  std::string hash;
  /// Initialisers are left out. Extents that the file leaves open are Shape::kDynamic.
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  /// Those whose very rank it leaves open. Their shapes above have no axes, as a scalar's has none.
  std::set<std::string> unranked;
  std::map<std::string, std::string> metadata;
  /// The operator types that its graph uses.
  std::set<std::string> operators;

  bool is_in_memory() const { return path == kInMemory; }

  /// Throws io.* when the file cannot be read, and model.invalid when it is not ONNX.
  static std::shared_ptr<const OnnxFile> load(const std::filesystem::path& path);
  static std::shared_ptr<const OnnxFile> parse(std::string_view bytes,
                                               const std::filesystem::path& path, Origin origin);

  /// Where these bytes say that their external data lies, unchecked. Empty if they are not ONNX.
  static std::set<std::string> weight_locations(std::string_view bytes);

  /// The bytes of an ONNX file that holds all its weights itself.
  std::string self_contained() const;
  /// A copy of the model that holds all its weights itself.
  onnx::ModelProto whole_model() const;

  /// Such a copy after some changes, with a hash of its own. It keeps this file's paths, which
  /// messages name and outputs must not overwrite.
  std::shared_ptr<const OnnxFile> rewritten(onnx::ModelProto model) const;

  /// For the native engine's importer. Weights that lie in other files are not in it.
  const onnx::ModelProto& model() const { return *model_; }

 private:
  std::shared_ptr<const onnx::ModelProto> model_;
};

}  // namespace zerohop
