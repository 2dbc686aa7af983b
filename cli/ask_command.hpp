#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "zerohop/language.hpp"

namespace zerohop::cli {

struct AskArguments {
  std::string prompt;
  std::string system;
  std::vector<std::filesystem::path> images;
  std::string model;
  LanguageModelOptions options;
  ChatOptions chat;
  bool json = false;
  /// For its cache, and for showing downloads.
  ModelOptions fetching;
};

void ask(AskArguments arguments);

}  // namespace zerohop::cli
