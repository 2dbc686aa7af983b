#pragma once

#include "zerohop/accuracy.hpp"
#include "zerohop/sample.hpp"

namespace zerohop::accuracy {

/// Adds up how far two paths agree, a frame at a time.
class Comparison {
 public:
  /// `confidence` is the threshold that both paths had.
  explicit Comparison(float confidence) : least_score_(confidence + Verification::kMargin) {}

  /// One of the two is null for a frame that its path lacks.
  void add(const Sample* fast, const Sample* reference);

  /// Without the runs' reports.
  Verification result() const;

 private:
  /// Of one frame.
  struct Counts {
    std::int64_t all = 0;
    std::int64_t matched = 0;
  };

  Counts count(const Sample* sample) const;
  void match_objects(const Sample& fast, const Sample& reference, Counts& of_fast,
                     Counts& of_reference);
  /// Gives how many of the frame's own details match.
  std::int64_t match_details(const Details& fast, const Details& reference);
  void note_scores(float one, float other);
  bool counts(const Object& object) const { return object.score >= least_score_; }

  float least_score_;
  std::int64_t pairs_ = 0;
  Verification sums_;
};

}  // namespace zerohop::accuracy
