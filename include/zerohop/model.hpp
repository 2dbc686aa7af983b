#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/backend.hpp"
#include "zerohop/graph.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop {

struct ModelOptions {
  Backend backend = Backend::Auto;
  /// The network's input size, for a file that leaves it open.
  std::optional<Size> size;
  /// Objects must score more than this.
  float confidence = 0.25F;
  /// Of two boxes that overlap by more than this, the weaker is dropped.
  float iou = 0.7F;
  int max_objects = 300;
  /// Boxes suppress those of other classes too.
  bool agnostic_nms = false;
  /// The classes to keep, by name or number. Empty keeps all.
  std::vector<std::string> classes;
  /// Where tuning is kept. Empty means $XDG_CACHE_HOME/zerohop or ~/.cache/zerohop.
  std::filesystem::path cache_folder;
};

/// An ONNX network, and how to feed it and read it. Copies share the loaded file.
class Model {
 public:
  /// Reads any ONNX file.
  explicit Model(const std::filesystem::path& path, const ModelOptions& options = {});

  const std::vector<TensorSpec>& input_specs() const;
  const std::vector<TensorSpec>& output_specs() const;

  // The rest throw model.unknown_layout for a network of no known family.

  /// Such as "yolov8", "yolox" or "detr".
  std::string_view family() const;
  Size input_size() const;
  const Labels& labels() const;
  /// The nodes that add objects to samples that have an image.
  Graph graph() const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace zerohop
