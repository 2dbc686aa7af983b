#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "zerohop/live.hpp"
#include "zerohop/regions.hpp"

namespace zerohop::server {

/// What requests have set up.
struct State {
  std::vector<LiveStream> streams;
  /// By the stream's name. That may be one from the command line, or one that is not there now.
  std::map<std::string, Regions> regions;
};

/// `state.json` in a folder, which one server has at a time. It holds the cameras' passwords, so
/// only its owner may read it.
class StateFile {
 public:
  /// With an empty path it holds nothing, and keeps nothing.
  explicit StateFile(const std::filesystem::path& folder);
  ~StateFile();
  StateFile(const StateFile&) = delete;
  StateFile& operator=(const StateFile&) = delete;

  const std::filesystem::path& path() const { return path_; }
  /// Throws misconfig.state, and leaves the file as it is.
  State load() const;
  /// A crash leaves the old file or the new one.
  void save(const State& state) const;

 private:
  std::filesystem::path path_;
  int folder_ = -1;
};

}  // namespace zerohop::server
