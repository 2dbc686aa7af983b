#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>

#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Where a writer puts each stream: at `single` if the run has one stream, and else at a path
/// named after each. The node's contract claims `single`, and this class the others.
class StreamPaths {
 public:
  using Namer = std::function<std::filesystem::path(const std::string& stream_name)>;

  StreamPaths(std::filesystem::path single, Namer namer);

  /// Names and checks the streams that are new since the last call.
  void update(const StageContext& stage);

  const std::filesystem::path& operator[](int stream) const { return paths_.at(stream); }

 private:
  std::filesystem::path single_;
  Namer namer_;
  /// By stream ID.
  std::map<int, std::filesystem::path> paths_;
};

}  // namespace zerohop::nodes
