#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "zerohop/speech_nodes.hpp"

namespace zerohop::cli {

struct TranscribeArguments {
  std::vector<std::filesystem::path> inputs;
  nodes::Transcribe node;
  std::vector<std::string> outputs;
  /// For its cache, and for showing downloads.
  ModelOptions fetching;
};

void transcribe(TranscribeArguments arguments);

}  // namespace zerohop::cli
