#pragma once

#include <span>

#include "zerohop/accuracy.hpp"
#include "zerohop/object.hpp"

namespace zerohop::accuracy {

/// Adds up how far two paths agree, a frame at a time.
class Comparison {
 public:
  /// `confidence` is the threshold that both paths had.
  explicit Comparison(float confidence) : least_score_(confidence + Verification::kMargin) {}

  void add(const std::string& source, std::int64_t frame, std::span<const Object> fast,
           std::span<const Object> reference);

  /// Without the runs' reports.
  Verification result() const;

 private:
  bool counts(const Object& object) const { return object.score >= least_score_; }

  float least_score_;
  std::int64_t pairs_ = 0;
  Verification sums_;
};

}  // namespace zerohop::accuracy
