#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "zerohop/model.hpp"

namespace zerohop::cli {

struct BenchArguments {
  std::filesystem::path model;
  ModelOptions model_options;
  BenchmarkOptions options;
  /// As the user wrote them: `NAME=1x128`.
  std::vector<std::string> shapes;
  /// Empty when no file is wanted.
  std::filesystem::path output;
};

/// Prints to standard output.
void bench(const BenchArguments& arguments);

}  // namespace zerohop::cli
