#include "runtime/latency_histogram.hpp"

#include <algorithm>
#include <cmath>

namespace zerohop {
namespace {

constexpr double kShortest = 1e-6;
constexpr double kGrowth = 1.02;

}  // namespace

void LatencyHistogram::add(double seconds) {
  const double steps = std::log(std::max(seconds / kShortest, 1.0)) / std::log(kGrowth);
  ++buckets_[std::min(static_cast<std::size_t>(steps), buckets_.size() - 1)];
  ++count_;
  max_ = std::max(max_.load(), seconds);
}

Latency LatencyHistogram::summary() const {
  return {percentile(0.5), percentile(0.9), percentile(0.99), max_};
}

double LatencyHistogram::percentile(double fraction) const {
  const auto rank = static_cast<std::int64_t>(std::ceil(fraction * count_));
  std::int64_t seen = 0;
  for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
    seen += buckets_[bucket];
    if (seen >= rank) {
      return std::min(kShortest * std::pow(kGrowth, bucket + 0.5), max_.load());
    }
  }
  return max_;
}

}  // namespace zerohop
