#pragma once

#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "zerohop/details.hpp"
#include "zerohop/object.hpp"
#include "zerohop/regions.hpp"

namespace zerohop::analytics {

/// As nodes::Count describes them.
struct Timing {
  double debounce_seconds = 0;
  double lost_seconds = 0;
};

/// A line or a zone of one stream, in that stream's pixels and class IDs.
struct Shape {
  RegionKind kind = RegionKind::Line;
  std::string name;
  std::vector<Point> points;
  /// Empty takes all.
  std::vector<int> classes;
  Anchor anchor = Anchor::Bottom;

  friend bool operator==(const Shape&, const Shape&) = default;
};

/// One frame of a stream.
struct Scene {
  double time = 0;
  Size size;
  std::span<const Object> objects;
  const Labels& labels;
};

/// Follows tracks at one region, and keeps its totals.
class RegionCounter {
 public:
  static std::unique_ptr<RegionCounter> of(Shape shape, const Timing& timing);

  RegionCounter(Shape shape, const Timing& timing) : shape_(std::move(shape)), timing_(timing) {}
  virtual ~RegionCounter() = default;

  const Shape& shape() const { return shape_; }
  /// It keeps its totals. The kind and the name stay the same.
  void reshape(Shape shape);

  /// Appends the events that the frame settles.
  void observe(const Scene& scene, std::vector<Event>& events);
  /// All but the stream and the time.
  RegionCount count(const Labels& labels) const;

 protected:
  /// A tracked object that the detector found.
  struct Sighting {
    Object object;
    double time = 0;
    Point anchor;
    /// How far the anchor may stray through the detector's noise alone.
    float jitter = 0;
  };

  const Timing& timing() const { return timing_; }
  bool is_debounced(double since, double now) const;
  /// Adds the event to the totals, and gives it its region and its label.
  void settle(const Object& object, Event event);

 private:
  virtual void see(const Sighting& sighting) = 0;
  /// Lets go of the tracks that were last seen before `time`.
  virtual void forget(double time) = 0;
  virtual void moved() {}
  virtual std::vector<Occupant> occupants() const { return {}; }

  Shape shape_;
  Timing timing_;
  /// Of the latest frame, and since the one before it.
  double time_ = -std::numeric_limits<double>::infinity();
  double interval_ = 0;
  Totals totals_;
  /// In order of class.
  std::vector<ClassTotals> by_class_;
  std::vector<Event> settled_;
};

std::unique_ptr<RegionCounter> make_line_counter(Shape shape, const Timing& timing);
std::unique_ptr<RegionCounter> make_zone_counter(Shape shape, const Timing& timing);

}  // namespace zerohop::analytics
