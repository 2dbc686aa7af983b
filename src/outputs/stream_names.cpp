#include "outputs/stream_names.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "core/address.hpp"
#include "core/files.hpp"
#include "core/given_names.hpp"
#include "zerohop/live.hpp"

namespace zerohop {
namespace {

std::string address_name(const std::string& source) {
  std::string_view rest = std::string_view(source).substr(source.find("://") + 3);
  rest.remove_prefix(rest.rfind('@') + 1);
  rest = rest.substr(0, rest.find('?'));
  const std::string host = Address{.authority = std::string(rest.substr(0, rest.find('/')))}.host();
  const std::size_t end = rest.find_last_not_of('/');
  const std::size_t slash = rest.rfind('/', end);
  const std::string_view last =
      slash == std::string_view::npos ? "" : rest.substr(slash + 1, end - slash);
  return last.empty() || last.find('=') != std::string_view::npos
             ? host
             : fmt::format("{}-{}", host, last);
}

}  // namespace

std::string default_name(const std::string& source) {
  if (is_network_source(source)) {
    return address_name(without_passwords(source)).substr(0, kLongestName - 8);
  }
  if (const std::optional<std::string> device = camera_device(source)) {
    return std::filesystem::path(*device).filename();
  }
  if (gstreamer_launch(source)) {
    return "gst";
  }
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

std::vector<std::string> stream_names(std::span<const std::shared_ptr<const Stream>> streams) {
  std::vector<std::string> names;
  for (const auto& stream : streams) {
    names.push_back(file_name_of(*stream));
  }
  return made_unique(std::move(names));
}

std::string file_name_of(const Stream& stream) {
  const bool is_named = !stream.name.empty() && stream.name != stream.source;
  std::string name = is_named ? stream.name : default_name(stream.source);
  std::ranges::replace(name, '/', '_');
  return name.find_first_not_of('.') == std::string::npos ? "stream" : name;
}

std::vector<std::string> made_unique(std::vector<std::string> names) {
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
