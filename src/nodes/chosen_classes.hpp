#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "zerohop/sample.hpp"

namespace zerohop::nodes {

/// The classes that an option names, among the labels of whichever detector a frame comes from.
class ChosenClasses {
 public:
  /// None chooses all.
  explicit ChosenClasses(std::vector<std::string> names) : names_(std::move(names)) {}

  /// Throws misconfig.option if the sample's labels lack one of the names.
  bool has(const Sample& sample, int class_id) {
    if (names_.empty()) {
      return true;
    }
    const auto [place, is_new] = ids_.try_emplace(sample.labels());
    if (is_new) {
      place->second = find_classes(sample.labels() ? *sample.labels() : Labels(), names_);
    }
    return std::ranges::count(place->second, class_id) > 0;
  }

 private:
  std::vector<std::string> names_;
  std::map<std::shared_ptr<const Labels>, std::vector<int>> ids_;
};

}  // namespace zerohop::nodes
