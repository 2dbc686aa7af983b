#pragma once

#include <span>
#include <vector>

namespace zerohop::quantize {

/// Counts values by their first 16 bits, which needs no range and is right to within 0.4%.
class Histogram {
 public:
  void add(std::span<const float> values);
  /// Adds another's values, which weigh as much in all as those of any other that is merged.
  void merge(const Histogram& other);

  bool is_finite() const;
  /// The least scale at which int8 holds every value.
  float whole_scale() const;
  /// The scale at which rounding and clipping cost least, where an error costs this power of it.
  float clipped_scale(float power) const;

 private:
  std::vector<double> counts_ = std::vector<double>(1 << 16);
};

}  // namespace zerohop::quantize
