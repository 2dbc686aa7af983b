#include "analytics/stream_counter.hpp"

#include <algorithm>
#include <utility>

#include "core/sample_internals.hpp"

namespace zerohop::analytics {
namespace {

std::vector<Point> in_pixels(std::vector<Point> points, Size frame) {
  const auto is_share = [](Point point) {
    return std::min(point.x, point.y) >= 0 && std::max(point.x, point.y) <= 1;
  };
  if (std::ranges::all_of(points, is_share)) {
    for (Point& point : points) {
      point = {point.x * static_cast<float>(frame.width),
               point.y * static_cast<float>(frame.height)};
    }
  }
  return points;
}

std::vector<Shape> shapes_for(const Regions& regions, const Sample& sample, const Labels& labels) {
  std::vector<Shape> shapes;
  const auto add = [&](RegionKind kind, const auto& region, std::vector<Point> points) {
    if (region.stream.empty() || region.stream == sample.stream_info().name) {
      shapes.push_back({kind, region.name, in_pixels(std::move(points), sample.size()),
                        find_classes(labels, region.classes), region.anchor});
    }
  };
  for (const Line& line : regions.lines) {
    add(RegionKind::Line, line, {line.from, line.to});
  }
  for (const Zone& zone : regions.zones) {
    add(RegionKind::Zone, zone, zone.corners);
  }
  return shapes;
}

}  // namespace

void StreamCounter::count(Sample& sample, const std::shared_ptr<const Regions>& regions) {
  time_ = sample.time();
  const bool has_changed =
      regions != regions_ || sample.size() != size_ || sample.labels() != labels_;
  if (has_changed) {
    regions_ = regions;
    size_ = sample.size();
    labels_ = sample.labels();
    lay_out(sample);
  }
  std::vector<Event> events;
  for (const auto& counter : counters_) {
    counter->observe({time_, size_, sample.objects(), labels()}, events);
  }
  if (has_changed || !events.empty()) {
    take_counts(sample);
  }
  sample.add_events(events);
  SampleInternals::add_counts(sample, counts_);
}

void StreamCounter::lay_out(const Sample& sample) {
  std::vector<std::unique_ptr<RegionCounter>> earlier = std::exchange(counters_, {});
  for (Shape& shape : shapes_for(*regions_, sample, labels())) {
    const auto same = std::ranges::find_if(earlier, [&](const auto& counter) {
      return counter && counter->shape().kind == shape.kind && counter->shape().name == shape.name;
    });
    if (same == earlier.end()) {
      counters_.push_back(RegionCounter::of(std::move(shape), timing_));
    } else {
      counters_.emplace_back(std::move(*same))->reshape(std::move(shape));
    }
  }
}

void StreamCounter::take_counts(const Sample& sample) {
  std::vector<RegionCount> counts;
  for (const auto& counter : counters_) {
    RegionCount& count = counts.emplace_back(counter->count(labels()));
    count.stream = sample.stream();
    count.stream_name = sample.stream_info().name;
    count.time = time_;
  }
  counts_ = counts.empty() ? nullptr : std::make_shared<decltype(counts)>(std::move(counts));
}

void StreamCounter::report(std::vector<RegionCount>& counts) const {
  if (counts_) {
    for (const RegionCount& count : *counts_) {
      counts.emplace_back(count).time = time_;
    }
  }
}

const Labels& StreamCounter::labels() const {
  static const Labels none;
  return labels_ ? *labels_ : none;
}

}  // namespace zerohop::analytics
