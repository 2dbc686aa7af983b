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
  /// `out.mp4` becomes `out-NAME.mp4`.
  static StreamPaths files(const std::filesystem::path& single);
  /// `out/` becomes `out/NAME/`. Each path ends in a slash.
  static StreamPaths folders(const std::filesystem::path& single);

  const std::filesystem::path& single() const { return single_; }

  /// Names and checks the streams that are new since the last call.
  void update(const StageContext& stage);

  const std::filesystem::path& operator[](int stream) const { return paths_.at(stream); }

 private:
  using Namer = std::function<std::filesystem::path(const std::string& stream_name)>;

  StreamPaths(std::filesystem::path single, Namer namer);

  std::filesystem::path single_;
  Namer namer_;
  /// By stream ID.
  std::map<int, std::filesystem::path> paths_;
};

/// The folders of a writer that makes a file for each frame or object.
class StreamFolders {
 public:
  explicit StreamFolders(const std::filesystem::path& folder)
      : paths_(StreamPaths::folders(folder)) {}

  const std::filesystem::path& root() const { return paths_.single(); }

  /// For Node::open. It checks the folders, and makes none.
  void open(const StageContext& stage);
  /// For Node::stream_started.
  void make(int stream, const StageContext& stage);

  const std::filesystem::path& operator[](int stream) const { return paths_[stream]; }

 private:
  StreamPaths paths_;
};

}  // namespace zerohop::nodes
