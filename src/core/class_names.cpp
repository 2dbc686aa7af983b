#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "zerohop/details.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

int find_class(const Labels& labels, const std::string& name) {
  if (const auto found = std::ranges::find(labels, name); found != labels.end()) {
    return static_cast<int>(found - labels.begin());
  }
  int number = -1;
  const char* const end = name.data() + name.size();
  if (std::from_chars(name.data(), end, number).ptr == end && number >= 0 &&
      number < std::ssize(labels)) {
    return number;
  }
  if (labels.empty()) {
    throw Error("misconfig.option", fmt::format("the model has no classes, so none is '{}'", name),
                "choose no classes for it");
  }
  constexpr std::size_t kMostListed = 100;
  throw Error(
      "misconfig.option", fmt::format("the model has no class '{}'", name),
      fmt::format("use a number from 0 to {}, or a name: {}{}", labels.size() - 1,
                  fmt::join(std::span(labels).first(std::min(labels.size(), kMostListed)), ", "),
                  labels.size() > kMostListed ? ", ..." : ""));
}

}  // namespace

std::vector<int> find_classes(const Labels& labels, const std::vector<std::string>& names) {
  std::vector<int> ids;
  ids.reserve(names.size());
  for (const std::string& name : names) {
    ids.push_back(find_class(labels, name));
  }
  return ids;
}

}  // namespace zerohop
