#pragma once

#include <filesystem>
#include <vector>

#include "zerohop/model.hpp"

namespace zerohop::cli {

struct VerifyArguments {
  std::filesystem::path model;
  std::vector<std::filesystem::path> inputs;
  ModelOptions model_options;
  VerifyOptions options;
  double least_agreement = 0.98;
  bool json = false;
};

/// Prints to standard output, and then throws model.unverified unless the paths agree.
void verify(const VerifyArguments& arguments);

}  // namespace zerohop::cli
