#pragma once

#include <memory>
#include <vector>

#include "analytics/region_counter.hpp"
#include "zerohop/sample.hpp"

namespace zerohop::analytics {

/// The regions of one stream.
class StreamCounter {
 public:
  explicit StreamCounter(const Timing& timing) : timing_(timing) {}

  /// Gives the sample its events and counts. Regions that keep their names when `regions` changes
  /// keep their totals.
  void count(Sample& sample, const std::shared_ptr<const Regions>& regions);
  void report(std::vector<RegionCount>& counts) const;

 private:
  void lay_out(const Sample& sample);
  void take_counts(const Sample& sample);
  const Labels& labels() const;

  Timing timing_;
  /// What the counters were laid out for.
  std::shared_ptr<const Regions> regions_;
  std::shared_ptr<const Labels> labels_;
  Size size_;
  std::vector<std::unique_ptr<RegionCounter>> counters_;
  /// Frames share it until an event changes it.
  std::shared_ptr<const std::vector<RegionCount>> counts_;
  double time_ = 0;
};

}  // namespace zerohop::analytics
