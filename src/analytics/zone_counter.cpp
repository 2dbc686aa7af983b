#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <utility>

#include "analytics/region_counter.hpp"
#include "core/recycled_memory.hpp"

namespace zerohop::analytics {
namespace {

/// 0 inside, by the even-odd rule.
float distance_to(std::span<const Point> corners, Point point) {
  bool is_inside = false;
  float least = std::numeric_limits<float>::max();
  Point from = corners.back();
  for (const Point to : corners) {
    const Point edge{to.x - from.x, to.y - from.y};
    const Point offset{point.x - from.x, point.y - from.y};
    if ((from.y > point.y) != (to.y > point.y) && offset.x < edge.x * offset.y / edge.y) {
      is_inside = !is_inside;
    }
    const float squared_length = std::max(edge.x * edge.x + edge.y * edge.y, 1e-12F);
    const float share =
        std::clamp((offset.x * edge.x + offset.y * edge.y) / squared_length, 0.0F, 1.0F);
    least = std::min(least, std::hypot(offset.x - share * edge.x, offset.y - share * edge.y));
    from = to;
  }
  return is_inside ? 0 : least;
}

/// A track comes in when it stays inside. It goes out when it stays clear of the zone, or is lost.
class ZoneCounter final : public RegionCounter {
 public:
  using RegionCounter::RegionCounter;

 private:
  struct Visitor {
    Sighting latest;
    double entered = 0;
    /// Set once it counts as in, to the class that it counts as until it leaves.
    std::optional<int> class_id;
    std::optional<double> outside_since;
  };

  void see(const Sighting& sighting) override {
    const float distance = distance_to(shape().points, sighting.anchor);
    const auto entry =
        distance > 0 ? visitors_.find(sighting.object.track)
                     : visitors_.try_emplace(sighting.object.track, sighting, sighting.time).first;
    if (entry != visitors_.end() && !goes_on(entry->second, sighting, distance)) {
      visitors_.erase(entry);
    }
  }

  bool goes_on(Visitor& visitor, const Sighting& sighting, float distance) {
    visitor.latest = sighting;
    if (!visitor.class_id) {
      if (distance == 0 && is_debounced(visitor.entered, sighting.time)) {
        visitor.class_id = sighting.object.class_id;
        settle(sighting.object, {.direction = Direction::In, .occupancy = ++occupancy_});
      }
      return distance == 0;
    }
    if (distance <= sighting.jitter) {
      visitor.outside_since.reset();
      return true;
    }
    visitor.outside_since = visitor.outside_since.value_or(sighting.time);
    if (!is_debounced(*visitor.outside_since, sighting.time)) {
      return true;
    }
    leave(visitor);
    return false;
  }

  void leave(const Visitor& visitor) {
    if (!visitor.class_id) {
      return;
    }
    Object object = visitor.latest.object;
    object.class_id = *visitor.class_id;
    const double left = visitor.outside_since.value_or(visitor.latest.time);
    settle(object, {.direction = Direction::Out,
                    .occupancy = --occupancy_,
                    .dwell_seconds = left - visitor.entered});
  }

  void forget(double time) override {
    for (auto entry = visitors_.begin(); entry != visitors_.end();) {
      const bool is_gone = entry->second.latest.time < time;
      if (is_gone) {
        leave(entry->second);
      }
      entry = is_gone ? visitors_.erase(entry) : std::next(entry);
    }
  }

  std::vector<Occupant> occupants() const override {
    std::vector<Occupant> occupants;
    for (const auto& [track, visitor] : visitors_) {
      if (visitor.class_id) {
        occupants.push_back(
            {.track = track, .class_id = *visitor.class_id, .since = visitor.entered});
      }
    }
    return occupants;
  }

  std::pmr::map<int, Visitor> visitors_{&recycled_memory()};
  int occupancy_ = 0;
};

}  // namespace

std::unique_ptr<RegionCounter> make_zone_counter(Shape shape, const Timing& timing) {
  return std::make_unique<ZoneCounter>(std::move(shape), timing);
}

}  // namespace zerohop::analytics
