#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "engine/network.hpp"
#include "model/recipe.hpp"

namespace zerohop {

/// All that is known of a model before it runs. A Model and its nodes share one.
struct LoadedModel {
  /// As the user wrote it.
  std::filesystem::path name;
  ModelOptions options;
  std::shared_ptr<const OnnxFile> file;
  /// Empty when the network is of no known family.
  std::optional<Recipe> recognised;

  LoadedModel(const std::filesystem::path& path, const ModelOptions& given);
  LoadedModel(const ModelFile& model, ModelOptions given);

  /// Throws model.unknown_layout for a network of no known family.
  const Recipe& recipe() const;
  /// What preprocessing gives the network, for one image.
  TensorSpec image_input() const;
  /// `shapes` are those of one item's inputs.
  NetworkRequest request(int batch, std::vector<Shape> shapes) const;

  /// The same detector with another confidence.
  LoadedModel with_confidence(float confidence) const;
  /// The same detector on ONNX Runtime in the file's own type, which others are held against.
  LoadedModel as_reference() const;

  /// A pipeline file loads its model once for each node, so equal models need not be one object.
  bool is_same_as(const LoadedModel& other) const;
};

}  // namespace zerohop
