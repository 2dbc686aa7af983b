#include "server/state_file.hpp"

#include <cerrno>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <system_error>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/file.h>
#include <unistd.h>

#include "server/documents.hpp"
#include "zerohop/error.hpp"

// Users keep this file for years, so no name or meaning here may ever change.

namespace zerohop::server {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kFormat = "zerohop-server-state";

Error unwritable(const std::filesystem::path& path, int error_number) {
  return {"io.unwritable",
          fmt::format("cannot write '{}' ({})", path.string(),
                      std::generic_category().message(error_number)),
          "give --state a folder that you may write to, on a disk with room"};
}

State state_of(const Json& json, const std::filesystem::path& path) {
  if (!json.is_object() || json.value("format", Json()) != kFormat ||
      !json.value("version", Json()).is_number_integer()) {
    throw Error("misconfig.state", "it is no server's state", "");
  }
  if (json["version"] != kFormatVersion) {
    throw Error("misconfig.version",
                fmt::format("'{}' is of format version {}", path.string(), json["version"].dump()),
                "use the zerohop that wrote it, or a later one");
  }
  if (!json.value("streams", Json()).is_array() || !json.value("regions", Json()).is_object()) {
    throw Error("misconfig.state", "it lacks its streams or its regions", "");
  }
  State state;
  for (const Json& stream : json["streams"]) {
    if (state.streams.emplace_back(read_stream(stream)).name.empty()) {
      throw Error("misconfig.state", "a stream has no name", "");
    }
  }
  for (const auto& item : json["regions"].items()) {
    state.regions[item.key()] = read_regions(item.value(), item.key());
  }
  return state;
}

}  // namespace

StateFile::StateFile(const std::filesystem::path& folder) {
  if (folder.empty()) {
    return;
  }
  path_ = folder / "state.json";
  std::error_code failure;
  std::filesystem::create_directories(folder, failure);
  folder_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder_ < 0 || access(folder.c_str(), W_OK) != 0) {
    const int error = failure ? failure.value() : errno;
    close(folder_);
    throw unwritable(path_, error);
  }
  if (flock(folder_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(folder_);
    throw Error("misconfig.state", fmt::format("another server uses '{}'", folder.string()),
                "stop that one, or give this one a folder of its own");
  }
}

StateFile::~StateFile() {
  if (folder_ >= 0) {
    close(folder_);
  }
}

State StateFile::load() const {
  std::error_code ignored;
  if (path_.empty() || !std::filesystem::exists(std::filesystem::symlink_status(path_, ignored))) {
    return {};
  }
  try {
    std::ostringstream text;
    if (!(text << std::ifstream(path_).rdbuf())) {
      throw Error("misconfig.state", "it is empty, or may not be read", "");
    }
    return state_of(parse_json(text.str()), path_);
  } catch (const Error& error) {
    if (error.code() == "misconfig.version") {
      throw;
    }
    throw Error("misconfig.state",
                fmt::format("cannot use '{}': {}", path_.string(), error.cause()),
                "mend the file, or move it away to start afresh");
  }
}

void StateFile::save(const State& state) const {
  if (path_.empty()) {
    return;
  }
  Json json{{"format", kFormat},
            {"version", kFormatVersion},
            {"streams", Json::array()},
            {"regions", Json::object()}};
  for (const LiveStream& stream : state.streams) {
    json["streams"].push_back(write_stream(stream));
  }
  for (const auto& [name, regions] : state.regions) {
    json["regions"][name] = write_regions(regions, name);
  }
  const std::string text = json_text(json);

  // It is made for its owner alone.
  std::string draft = path_.string() + ".XXXXXX";
  const int file = mkostemp(draft.data(), O_CLOEXEC);
  if (file < 0) {
    throw unwritable(path_, errno);
  }
  errno = ENOSPC;
  const bool is_done = write(file, text.data(), text.size()) == std::ssize(text) &&
                       fsync(file) == 0 && std::rename(draft.c_str(), path_.c_str()) == 0;
  const int error = errno;
  close(file);
  if (!is_done) {
    unlink(draft.c_str());
    throw unwritable(path_, error);
  }
  fsync(folder_);
}

}  // namespace zerohop::server
