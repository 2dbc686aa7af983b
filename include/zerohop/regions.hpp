#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "zerohop/geometry.hpp"

// Lines and zones, and what tracked objects do at them. A region's points are in pixels of the
// frame. If all of them lie from 0 to 1, they are shares of its width and height instead.

namespace zerohop {

/// The point of a box that crosses a line, or stands in a zone.
enum class Anchor { Bottom, Centre };

/// Looking along it from `from` to `to`, objects go "in" from left to right. So a line that is
/// drawn from left to right counts downwards as in.
struct Line {
  std::string name;
  Point from;
  Point to;
  /// By name or number. Empty counts all.
  std::vector<std::string> classes;
  /// The name of the stream that has it. Empty gives every stream one.
  std::string stream;
  Anchor anchor = Anchor::Bottom;

  friend bool operator==(const Line&, const Line&) = default;
};

/// A polygon. The other fields are as a line's.
struct Zone {
  std::string name;
  std::vector<Point> corners;
  std::vector<std::string> classes;
  std::string stream;
  Anchor anchor = Anchor::Bottom;

  friend bool operator==(const Zone&, const Zone&) = default;
};

struct Regions {
  std::vector<Line> lines;
  std::vector<Zone> zones;
};

/// Throws misconfig.option unless a Count node would take them, for a model with these classes.
void validate(const Regions& regions, const std::vector<std::string>& labels);

enum class RegionKind { Line, Zone };
/// Into a zone and out of it, or across a line.
enum class Direction { In, Out };

struct Event {
  RegionKind kind = RegionKind::Line;
  std::string region;
  Direction direction = Direction::In;
  int track = 0;
  int class_id = 0;
  std::string label;
  /// Where the object was last seen.
  Box box;
  /// For a zone: the objects in it afterwards, and how long one that left had stayed.
  int occupancy = 0;
  double dwell_seconds = 0;
  /// The file in which a WriteClips node saves it, or empty.
  std::string clip;
};

struct Totals {
  std::int64_t in = 0;
  std::int64_t out = 0;
  /// For a zone: the sum and the longest of the stays that have ended.
  double dwell_seconds = 0;
  double longest_dwell_seconds = 0;
};

struct ClassTotals {
  int class_id = 0;
  std::string label;
  Totals totals;
};

struct Occupant {
  int track = 0;
  int class_id = 0;
  std::string label;
  /// The stream's time at which it came in.
  double since = 0;
};

/// What one region of one stream has counted.
struct RegionCount {
  int stream = 0;
  std::string stream_name;
  RegionKind kind = RegionKind::Line;
  std::string name;
  /// In pixels.
  std::vector<Point> points;
  /// The stream's time when this was taken.
  double time = 0;
  Totals totals;
  std::vector<ClassTotals> by_class;
  std::vector<Occupant> occupants;
};

}  // namespace zerohop
