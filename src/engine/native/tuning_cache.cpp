#include "engine/native/tuning_cache.hpp"

#include <charconv>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "core/digest.hpp"
#include "core/files.hpp"

// The file is a digest of all that follows it, and then three fields for each choice. A field is
// its length, a colon and its bytes, which need not be text.

namespace zerohop::native {
namespace {

std::vector<std::string> split_fields(std::string_view bytes) {
  std::vector<std::string> fields;
  while (!bytes.empty()) {
    std::size_t length = 0;
    const char* colon = std::from_chars(bytes.data(), bytes.data() + bytes.size(), length).ptr;
    const std::size_t start = colon - bytes.data() + 1;
    if (start > bytes.size() || length > bytes.size() - start) {
      return {};
    }
    fields.emplace_back(bytes.substr(start, length));
    bytes.remove_prefix(start + length);
  }
  return fields;
}

}  // namespace

Choices load_choices(const std::filesystem::path& path) {
  std::string contents;
  try {
    contents = read_file(path);
  } catch (const Error&) {
    return {};
  }
  const std::string_view body =
      std::string_view(contents).substr(std::min(contents.size(), digest("").size()));
  if (!contents.starts_with(digest(body))) {
    return {};
  }
  const std::vector<std::string> fields = split_fields(body);
  Choices choices;
  for (std::size_t index = 0; index + 2 < fields.size(); index += 3) {
    choices[fields[index]] = {fields[index + 1], fields[index + 2]};
  }
  return choices;
}

void save_choices(const std::filesystem::path& path, const Choices& choices) {
  std::string body;
  for (const auto& [layer, choice] : choices) {
    for (const std::string* field : {&layer, &choice.family, &choice.state}) {
      body += fmt::format("{}:{}", field->size(), *field);
    }
  }
  write_file_atomically(path, digest(body) + body);
}

}  // namespace zerohop::native
