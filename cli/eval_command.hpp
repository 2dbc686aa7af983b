#pragma once

#include <filesystem>

#include "zerohop/model.hpp"

namespace zerohop::cli {

struct EvalArguments {
  std::filesystem::path model;
  std::filesystem::path images;
  std::filesystem::path labels;
  ModelOptions model_options;
  EvaluateOptions options;
  bool json = false;
};

/// Prints to standard output.
void evaluate(const EvalArguments& arguments);

}  // namespace zerohop::cli
