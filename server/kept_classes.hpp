#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "zerohop/details.hpp"
#include "zerohop/error.hpp"
#include "zerohop/regions.hpp"

namespace zerohop::server {

/// The classes that a job's detector gives. To count or to hide another would do nothing.
struct KeptClasses {
  Labels labels;
  /// As --classes has them. Empty keeps all.
  std::vector<std::string> kept;

  /// Each throws misconfig.option.
  void require(const std::vector<std::string>& names) const {
    const std::vector<int> found = find_classes(labels, kept);
    for (const int id : find_classes(labels, names)) {
      if (!kept.empty() && std::ranges::count(found, id) == 0) {
        throw Error("misconfig.option",
                    "--classes leaves out '" + labels[id] + "', so none is found",
                    "add it to --classes");
      }
    }
  }

  void require(const Regions& regions) const {
    validate(regions, labels);
    for (const Line& line : regions.lines) {
      require(line.classes);
    }
    for (const Zone& zone : regions.zones) {
      require(zone.classes);
    }
  }
};

}  // namespace zerohop::server
