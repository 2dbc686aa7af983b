#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "zerohop/tensor.hpp"

namespace zerohop {

/// What a model finds in an image.
enum class Task {
  /// Objects with boxes, and perhaps with masks, keypoints or rotated boxes.
  Detect,
  /// The image's best classes.
  Classify,
  /// One vector for the image.
  Embed,
  /// Each pixel's class, as an object with a mask for each class that is there.
  Semantic,
  /// The image's keypoints, with descriptors.
  Keypoints,
};

/// What an ONNX file says of itself.
struct NetworkInfo {
  std::filesystem::path path;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::map<std::string, std::string> metadata;
  /// The types of operator that it uses.
  std::set<std::string> operators;
};

/// Gives a manifest, as docs/packages.md defines it, for a network of its own; and else nothing.
using Family = std::function<std::optional<std::string>(const NetworkInfo&)>;

/// Has the family asked about each ONNX file that this process opens from now on, before the
/// built-in ones and those that were registered earlier. Any thread may call it, and any may ask.
void register_family(Family family);

}  // namespace zerohop
