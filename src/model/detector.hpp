#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/family.hpp"
#include "zerohop/model.hpp"

namespace zerohop {

/// Checks the options, and reads a file that users may have mistaken for ONNX.
std::shared_ptr<const OnnxFile> load_model_file(const std::filesystem::path& path,
                                                const ModelOptions& options);

/// A recognised network, with the user's options checked against it.
struct Detector {
  std::shared_ptr<const OnnxFile> file;
  ModelOptions options;
  Size input;
  Layout layout;
  /// For each of the head's classes, the ID that it is reported as, or -1 to drop it.
  std::vector<int> class_ids;

  static Detector of(const std::shared_ptr<const OnnxFile>& loaded, const ModelOptions& options);

  /// Points a Head at an open network's outputs. Extents that the file left open are checked here.
  Head head_in(std::span<const Tensor> outputs) const;
};

}  // namespace zerohop
