#pragma once

#include <filesystem>
#include <optional>

#include "zerohop/model.hpp"

namespace zerohop::cli {

struct InspectArguments {
  std::filesystem::path model;
  ModelOptions options;
  bool json = false;
};

struct PackArguments {
  std::filesystem::path model;
  std::filesystem::path output;
  std::optional<std::filesystem::path> labels;
  ModelOptions options;
};

/// Prints to standard output.
void inspect(const InspectArguments& arguments);
void pack(const PackArguments& arguments);

}  // namespace zerohop::cli
