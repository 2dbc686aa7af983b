#pragma once

#include <filesystem>
#include <vector>

// The files that Transformers and timm leave beside a network.

namespace zerohop {

inline constexpr const char* kConfigName = "config.json";
inline constexpr const char* kPreprocessorName = "preprocessor_config.json";

/// Where to look, in order. Repositories keep their exports in a folder named onnx.
inline std::vector<std::filesystem::path> config_folders(const std::filesystem::path& network) {
  const std::filesystem::path own = network.parent_path();
  return own.filename() == "onnx" ? std::vector{own, own.parent_path()} : std::vector{own};
}

}  // namespace zerohop
