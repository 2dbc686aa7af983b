#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "engine/onnx_file.hpp"
#include "model/manifest.hpp"
#include "zerohop/model.hpp"

namespace zerohop {

/// What users give as a model: an ONNX file, or a package of one and its manifest.
struct ModelFile {
  std::shared_ptr<const OnnxFile> network;
  /// Empty for an ONNX file, unless a family adopted it.
  std::optional<Manifest> manifest;
  /// As the user wrote it. For an `hf://` name, the network's path is that of the cached file.
  std::filesystem::path name;

  /// `name` is a path, or an `hf://` name, which is downloaded unless it is in the cache. A
  /// detector that is fixed at another size than the options' is rewritten for theirs.
  static ModelFile load(const std::filesystem::path& name, const ModelOptions& options);
  static ModelFile from_bytes(std::string_view bytes, const ModelOptions& options);
  /// `path` is where the bytes came from. External weights are looked for beside it.
  static ModelFile parse(std::string_view bytes, const std::filesystem::path& path);
};

bool has_package_name(const std::filesystem::path& path);

void save_package(const OnnxFile& network, const Manifest& manifest,
                  const std::filesystem::path& path);

}  // namespace zerohop
