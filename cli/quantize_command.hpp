#pragma once

#include <filesystem>
#include <vector>

#include "zerohop/model.hpp"

namespace zerohop::cli {

struct QuantizeArguments {
  std::filesystem::path model;
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path output;
  ModelOptions model_options;
  QuantizeOptions options;
};

void quantize(const QuantizeArguments& arguments);

}  // namespace zerohop::cli
