#include "model/quantize/histogram.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

#include "model/quantize/int8.hpp"

namespace zerohop::quantize {
namespace {

constexpr int kDroppedBits = 16;
/// Each range that is tried is this much of the last, from the largest value down to 1% of it.
constexpr float kNarrowing = 0.98F;
constexpr int kTrials = 230;
/// Below this a tensor counts as zeros, for which any scale serves.
constexpr float kLeastRange = 1e-20F;

float middle_of(std::uint32_t bin) {
  return std::bit_cast<float>(bin << kDroppedBits | 1U << (kDroppedBits - 1));
}

}  // namespace

void Histogram::add(std::span<const float> values) {
  for (const float value : values) {
    ++counts_[std::bit_cast<std::uint32_t>(value) >> kDroppedBits];
  }
}

bool Histogram::is_finite() const {
  for (std::uint32_t bin = 0; bin < counts_.size(); ++bin) {
    if (counts_[bin] > 0 && !std::isfinite(middle_of(bin))) {
      return false;
    }
  }
  return true;
}

void Histogram::merge(const Histogram& other) {
  const double total = std::accumulate(other.counts_.begin(), other.counts_.end(), 0.0);
  for (std::uint32_t bin = 0; bin < counts_.size(); ++bin) {
    counts_[bin] += other.counts_[bin] / total;
  }
}

float Histogram::whole_scale() const {
  float largest = 0;
  for (std::uint32_t bin = 0; bin < counts_.size(); ++bin) {
    largest = std::max(largest, counts_[bin] > 0 ? std::abs(middle_of(bin)) : 0);
  }
  return largest < kLeastRange ? 1 : largest / kLargestStep;
}

float Histogram::clipped_scale(float power) const {
  std::vector<std::pair<float, double>> shares;
  for (std::uint32_t bin = 0; bin < counts_.size(); ++bin) {
    if (counts_[bin] > 0) {
      shares.emplace_back(middle_of(bin), counts_[bin]);
    }
  }
  float scale = whole_scale();
  float best = scale;
  double least_cost = std::numeric_limits<double>::infinity();
  for (int trial = 0; trial < kTrials; ++trial, scale *= kNarrowing) {
    double cost = 0;
    for (const auto& [value, weight] : shares) {
      cost += weight * std::pow(std::abs(value - to_int8(value / scale) * scale), power);
    }
    if (cost < least_cost) {
      least_cost = cost;
      best = scale;
    }
  }
  return best;
}

}  // namespace zerohop::quantize
