#include "analytics/region_counter.hpp"

#include <algorithm>
#include <utility>

namespace zerohop::analytics {
namespace {

/// Of a box's shorter side.
constexpr float kJitter = 0.15F;

void add(Totals& totals, const Event& event) {
  ++(event.direction == Direction::In ? totals.in : totals.out);
  totals.dwell_seconds += event.dwell_seconds;
  totals.longest_dwell_seconds = std::max(totals.longest_dwell_seconds, event.dwell_seconds);
}

std::string label_of(int class_id, const Labels& labels) {
  return class_id >= 0 && class_id < std::ssize(labels) ? labels[class_id]
                                                        : std::to_string(class_id);
}

/// It lies within the frame, so that a box that the frame cuts off is in a zone that reaches there.
Point anchor_of(const Box& box, Anchor anchor, Size frame) {
  const auto inside = [](float value, int extent) {
    return std::max(std::min(value, static_cast<float>(extent) - 0.5F), 0.5F);
  };
  const float y = anchor == Anchor::Bottom ? box.y2 : (box.y1 + box.y2) / 2;
  return {inside((box.x1 + box.x2) / 2, frame.width), inside(y, frame.height)};
}

}  // namespace

std::unique_ptr<RegionCounter> RegionCounter::of(Shape shape, const Timing& timing) {
  const auto make = shape.kind == RegionKind::Line ? make_line_counter : make_zone_counter;
  return make(std::move(shape), timing);
}

void RegionCounter::reshape(Shape shape) {
  if (shape != shape_) {
    shape_ = std::move(shape);
    moved();
  }
}

void RegionCounter::observe(const Scene& scene, std::vector<Event>& events) {
  // After an outage, whoever stands where an object was may get its ID. A stream that is merely
  // slow has such gaps all the time.
  constexpr double kMostIntervals = 3;
  const double interval = scene.time - std::exchange(time_, scene.time);
  if (interval > kMostIntervals * std::exchange(interval_, interval)) {
    forget(scene.time - timing_.lost_seconds);
  }
  for (const Object& object : scene.objects) {
    const bool is_wanted =
        shape_.classes.empty() || std::ranges::count(shape_.classes, object.class_id) > 0;
    if (is_wanted && object.track > 0 && !object.predicted) {
      see({object, scene.time, anchor_of(object.box, shape_.anchor, scene.size),
           kJitter * std::min(object.box.width(), object.box.height())});
    }
  }
  forget(scene.time - timing_.lost_seconds);
  for (Event& event : settled_) {
    event.label = label_of(event.class_id, scene.labels);
    events.push_back(std::move(event));
  }
  settled_.clear();
}

bool RegionCounter::is_debounced(double since, double now) const {
  // Frames' times are rounded, and a whole number of them often makes the limit exactly.
  constexpr double kRounding = 1e-3;
  return now - since >= timing_.debounce_seconds - kRounding;
}

void RegionCounter::settle(const Object& object, Event event) {
  event.kind = shape_.kind;
  event.region = shape_.name;
  event.track = object.track;
  event.class_id = object.class_id;
  event.box = object.box;

  auto own = std::ranges::lower_bound(by_class_, event.class_id, {}, &ClassTotals::class_id);
  if (own == by_class_.end() || own->class_id != event.class_id) {
    own = by_class_.insert(own, {.class_id = event.class_id});
  }
  add(own->totals, event);
  add(totals_, event);
  settled_.push_back(std::move(event));
}

RegionCount RegionCounter::count(const Labels& labels) const {
  RegionCount count{.kind = shape_.kind,
                    .name = shape_.name,
                    .points = shape_.points,
                    .totals = totals_,
                    .by_class = by_class_,
                    .occupants = occupants()};
  for (ClassTotals& one : count.by_class) {
    one.label = label_of(one.class_id, labels);
  }
  for (Occupant& one : count.occupants) {
    one.label = label_of(one.class_id, labels);
  }
  return count;
}

}  // namespace zerohop::analytics
