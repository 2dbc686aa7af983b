#include "model/hub/obvious_model.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "zerohop/error.hpp"

namespace zerohop::hub {
namespace {

constexpr std::size_t kMostListed = 30;

/// Empty unless the file is an ONNX file or a package.
std::string_view model_stem(std::string_view file) {
  for (const std::string_view ending : {".onnx", ".tar.gz", ".tgz"}) {
    if (file.ends_with(ending)) {
      return file.substr(0, file.size() - ending.size());
    }
  }
  return {};
}

/// Such as `yolox.onnx` among `yolox_int8.onnx` and `yolox_fp16.onnx`.
bool is_original_of_all(const std::string& file, const std::vector<std::string>& models) {
  const std::string variant_prefix = fmt::format("{}_", model_stem(file));
  return std::ranges::all_of(models, [&](const std::string& other) {
    return other == file || other.starts_with(variant_prefix);
  });
}

}  // namespace

std::string obvious_model(const Name& name, std::vector<std::string> files) {
  std::erase_if(files, [](const std::string& file) { return model_stem(file).empty(); });
  if (files.empty()) {
    throw Error("io.not_found", fmt::format("'{}' holds no ONNX file or package", name.text),
                "use a repository that has one, or export its model to ONNX");
  }
  for (const char* folder : {"", "onnx/"}) {
    const auto usual = std::ranges::find(files, fmt::format("{}model.onnx", folder));
    if (usual != files.end()) {
      return *usual;
    }
  }
  const auto shortest = std::ranges::min_element(
      files, {}, [](const std::string& file) { return model_stem(file).size(); });
  if (is_original_of_all(*shortest, files)) {
    return *shortest;
  }
  std::ranges::sort(files);
  throw Error(
      "model.ambiguous",
      fmt::format("'{}' holds {} models: {}{}", name.text, files.size(),
                  fmt::join(std::span(files).first(std::min(files.size(), kMostListed)), ", "),
                  files.size() > kMostListed ? ", ..." : ""),
      fmt::format("name one, as in {}{}{}", name.text, name.text.ends_with('/') ? "" : "/",
                  files.front()));
}

}  // namespace zerohop::hub
