#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include "analytics/region_counter.hpp"
#include "core/recycled_memory.hpp"

namespace zerohop::analytics {
namespace {

/// A track has crossed when it has been clear of the line on one side, has passed between the
/// line's ends, and then stays clear of it on the other side.
class LineCounter final : public RegionCounter {
 public:
  using RegionCounter::RegionCounter;

 private:
  /// A point, measured from the line.
  struct Position {
    /// From 0 at its start to 1 at its end.
    float along = 0;
    /// In pixels. The "in" side is positive.
    float across = 0;

    Direction side() const { return across > 0 ? Direction::In : Direction::Out; }
  };

  struct Passer {
    Sighting latest;
    Position position;
    /// The side on which it last settled. One that is first seen on the line has none yet.
    std::optional<Direction> side;
    /// Since when it has been clear of the line on the other side.
    std::optional<double> beyond_since;
    /// When it last changed sides, it did not go around an end.
    bool went_through = false;
  };

  Position position_of(Point point) const {
    const Point from = shape().points[0];
    const Point line{shape().points[1].x - from.x, shape().points[1].y - from.y};
    const Point offset{point.x - from.x, point.y - from.y};
    const float length = std::hypot(line.x, line.y);
    return {(offset.x * line.x + offset.y * line.y) / (length * length),
            (line.x * offset.y - line.y * offset.x) / length};
  }

  void see(const Sighting& sighting) override {
    const Position now = position_of(sighting.anchor);
    const auto [entry, is_new] = passers_.try_emplace(sighting.object.track, sighting, now);
    Passer& passer = entry->second;
    if (const Position before = std::exchange(passer.position, now); before.side() != now.side()) {
      const float along =
          std::lerp(before.along, now.along, before.across / (before.across - now.across));
      passer.went_through = along >= 0 && along <= 1;
      passer.beyond_since.reset();
    }
    passer.latest = sighting;

    const bool is_clear = std::abs(now.across) > sighting.jitter;
    if (is_clear && is_new) {
      passer.side = now.side();
    }
    if (!is_clear || passer.side == now.side()) {
      passer.beyond_since.reset();
      return;
    }
    passer.beyond_since = passer.beyond_since.value_or(sighting.time);
    if (is_debounced(*passer.beyond_since, sighting.time)) {
      change_sides(passer);
    }
  }

  void change_sides(Passer& passer) {
    const bool had_side = std::exchange(passer.side, passer.position.side()).has_value();
    passer.beyond_since.reset();
    if (had_side && passer.went_through) {
      settle(passer.latest.object, {.direction = passer.position.side()});
    }
  }

  void forget(double time) override {
    for (auto entry = passers_.begin(); entry != passers_.end();) {
      Passer& passer = entry->second;
      const bool is_gone = passer.latest.time < time;
      // A fast one may leave the picture before it has stayed for long enough.
      if (is_gone && passer.beyond_since) {
        change_sides(passer);
      }
      entry = is_gone ? passers_.erase(entry) : std::next(entry);
    }
  }

  // A line that is moved over an object has not been crossed.
  void moved() override { passers_.clear(); }

  std::pmr::map<int, Passer> passers_{&recycled_memory()};
};

}  // namespace

std::unique_ptr<RegionCounter> make_line_counter(Shape shape, const Timing& timing) {
  return std::make_unique<LineCounter>(std::move(shape), timing);
}

}  // namespace zerohop::analytics
