#include "analytics/region_checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>
#include <span>

#include <fmt/format.h>

#include "core/given_names.hpp"
#include "core/region_limits.hpp"
#include "zerohop/details.hpp"

namespace zerohop {
namespace {

constexpr float kFarthest = 1e5F;

Error bad_region(const std::string& name, const std::string& fault, const std::string& remedy) {
  return {"misconfig.option", fmt::format("the region '{}' {}", name, fault), remedy};
}

void check_points(const std::string& name, std::span<const Point> points) {
  for (const Point point : points) {
    if (!(std::abs(point.x) <= kFarthest && std::abs(point.y) <= kFarthest)) {
      throw bad_region(name, fmt::format("has a point at {}, {}", point.x, point.y),
                       "give pixels of the frame, or shares of its size from 0 to 1");
    }
  }
}

bool has_area(std::span<const Point> corners) {
  const Point first = corners.front();
  const auto spans_area = [&](Point one, Point next) {
    return (one.x - first.x) * (next.y - first.y) != (one.y - first.y) * (next.x - first.x);
  };
  return std::ranges::adjacent_find(corners, spans_area) != corners.end();
}

/// The names of the regions, by the stream that has them.
class Names {
 public:
  void add(const std::string& name, const std::string& stream) {
    require_fit_name("a region", name);
    if (!by_stream_[stream].insert(name).second) {
      throw repeated(name);
    }
  }

  void check() {
    const std::set<std::string>& shared = by_stream_[""];
    for (const auto& [stream, names] : by_stream_) {
      for (const std::string& name : names) {
        if (!stream.empty() && shared.contains(name)) {
          throw repeated(name);
        }
      }
      if (names.size() + (stream.empty() ? 0 : shared.size()) > kMostRegions) {
        throw Error("misconfig.option", "a stream has too many lines and zones",
                    fmt::format("give it at most {}", kMostRegions));
      }
    }
  }

 private:
  static Error repeated(const std::string& name) {
    return bad_region(name, "is there twice in one stream", "give each a name of its own");
  }

  std::map<std::string, std::set<std::string>> by_stream_;
};

}  // namespace

void analytics::validate_shapes(const Regions& regions) {
  Names names;
  for (const Line& line : regions.lines) {
    names.add(line.name, line.stream);
    check_points(line.name, std::array{line.from, line.to});
    if (std::hypot(line.to.x - line.from.x, line.to.y - line.from.y) < 1e-4F) {
      throw bad_region(line.name, "has no length", "give two points that differ");
    }
  }
  for (const Zone& zone : regions.zones) {
    names.add(zone.name, zone.stream);
    check_points(zone.name, zone.corners);
    if (zone.corners.size() < 3 || zone.corners.size() > kMostCorners) {
      throw bad_region(zone.name, fmt::format("has {} corners", zone.corners.size()),
                       fmt::format("give from 3 to {}", kMostCorners));
    }
    if (!has_area(zone.corners)) {
      throw bad_region(zone.name, "has no area", "give corners that are not in one line");
    }
  }
  names.check();
}

void validate(const Regions& regions, const Labels& labels) {
  analytics::validate_shapes(regions);
  for (const Line& line : regions.lines) {
    find_classes(labels, line.classes);
  }
  for (const Zone& zone : regions.zones) {
    find_classes(labels, zone.classes);
  }
}

}  // namespace zerohop
