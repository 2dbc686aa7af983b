#include "engine/external_data.hpp"

#include <algorithm>
#include <system_error>

#include <fmt/format.h>

#include "core/files.hpp"

namespace zerohop {
namespace {

namespace fs = std::filesystem;

fs::path without_links(const fs::path& path) {
  std::error_code failure;
  fs::path real = fs::canonical(path, failure);
  if (failure) {
    throw read_error(path, failure.value());
  }
  return real;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

}  // namespace

fs::path external_data_path(const fs::path& model, const std::string& location) {
  const auto refuse = [&](const char* reason) {
    return Error("model.external_data",
                 fmt::format("{} keeps weights in '{}', which {}", quoted(model), location, reason),
                 "keep the weights beside the model, under the name that it was exported with");
  };
  const fs::path relative(location);
  if (relative.is_absolute() ||
      std::find(relative.begin(), relative.end(), "..") != relative.end()) {
    throw refuse("is outside its folder");
  }
  const fs::path folder = fs::absolute(model).parent_path();
  if (std::error_code ignored; !fs::is_regular_file(folder / relative, ignored)) {
    throw refuse("is missing");
  }
  // A model hub's cache links the model and its weights alike into one store.
  fs::path real = without_links(folder / relative);
  if (!is_inside(real, without_links(folder)) &&
      !is_inside(real, without_links(model).parent_path())) {
    throw refuse("is a link out of its folder");
  }
  return real;
}

}  // namespace zerohop
