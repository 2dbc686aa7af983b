#include "labels_file.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "zerohop/error.hpp"

namespace zerohop::cli {
namespace {

using Json = nlohmann::json;

/// UTF-16 fails this by its zero bytes.
bool is_utf8_text(const std::string& text) {
  const auto written = [&text](Json::error_handler_t bad_bytes) {
    return Json(text).dump(-1, ' ', false, bad_bytes);
  };
  return text.find('\0') == std::string::npos &&
         written(Json::error_handler_t::ignore) == written(Json::error_handler_t::replace);
}

}  // namespace

Labels read_labels(const std::filesystem::path& path) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  constexpr std::size_t kMostMebibytes = 16;
  constexpr std::string_view kSpaces = " \t";
  std::ifstream file(path, std::ios::binary);
  Labels labels;
  std::string line;
  const auto end_line = [&] {
    line.erase(0, line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
    line.erase(0, line.find_first_not_of(kSpaces));
    line.erase(line.find_last_not_of(kSpaces) + 1);
    if (!is_utf8_text(line)) {
      throw Error(
          "model.labels",
          fmt::format("name {} in '{}' is not UTF-8 text", labels.size() + 1, path.string()),
          "save the file as UTF-8");
    }
    if (!line.empty()) {
      labels.push_back(line);
    }
    line.clear();
  };
  std::size_t bytes = 0;
  for (char next = 0; file.get(next);) {
    if (++bytes > kMostMebibytes << 20) {
      throw Error("io.too_large",
                  fmt::format("'{}' is larger than {} MiB", path.string(), kMostMebibytes),
                  "check that it is the file that you meant");
    }
    if (next == '\n' || next == '\r') {
      end_line();
    } else {
      line += next;
    }
  }
  if (!file.eof()) {
    const int reason = errno;
    throw Error(reason == ENOENT ? "io.not_found" : "io.unreadable",
                fmt::format("cannot read '{}' ({})", path.string(),
                            std::generic_category().message(reason)),
                "check the path");
  }
  end_line();
  if (labels.empty()) {
    throw Error("io.empty", fmt::format("'{}' holds no label", path.string()),
                "write one name a line");
  }
  return labels;
}

}  // namespace zerohop::cli
