#include "outputs/stream_names.hpp"

#include <filesystem>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "core/files.hpp"

namespace zerohop {
namespace {

std::string plain_name(const std::string& source) {
  if (source == kStandardStream) {
    return "stdin";
  }
  std::error_code ignored;
  std::filesystem::path path = std::filesystem::absolute(source, ignored).lexically_normal();
  if (!path.has_filename()) {
    path = path.parent_path();
  }
  const std::string name =
      std::filesystem::is_directory(path, ignored) ? path.filename() : path.stem();
  // Dots alone would name another folder.
  return name.find_first_not_of('.') == std::string::npos ? "stream" : name;
}

}  // namespace

std::vector<std::string> stream_names(std::span<const std::shared_ptr<const Stream>> streams) {
  std::vector<std::string> names;
  for (const auto& stream : streams) {
    names.push_back(plain_name(stream->source));
  }
  // A name with its number may be another stream's own, so this can take a second round.
  for (bool clashed = true; clashed;) {
    std::map<std::string, int> uses;
    for (const std::string& name : names) {
      ++uses[name];
    }
    clashed = uses.size() < names.size();
    for (std::size_t index = 0; index < names.size(); ++index) {
      if (uses[names[index]] > 1) {
        names[index] += "-" + std::to_string(index);
      }
    }
  }
  return names;
}

void append_frame_name(std::string& out, std::int64_t frame) {
  fmt::format_to(std::back_inserter(out), "{:06}", frame);
}

}  // namespace zerohop
