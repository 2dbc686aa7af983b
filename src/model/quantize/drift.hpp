#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "model/quantize/frames.hpp"
#include "model/recipe.hpp"

namespace zerohop::quantize {

/// Measures how far a changed network's candidates lie from the original's, on a few frames.
///
/// The drift is the squared change of the scores, and of the boxes where they score, as a share of
/// the squared scores. Unlike a count of objects it is smooth, and the drifts of separate causes
/// roughly add up.
class DriftMeter {
 public:
  /// Runs `original` on all frames, to choose those with most in them. `on_progress` gets 0 to 1.
  DriftMeter(const Recipe& recipe, const std::shared_ptr<const OnnxFile>& original,
             const Frames& frames, const std::function<void(double)>& on_progress);

  double measure(const std::shared_ptr<const OnnxFile>& network) const;

 private:
  struct Candidate {
    float score;
    Box box;
  };
  struct Reference {
    int frame = 0;
    /// The sum of its squared scores.
    double weight = -1;
    std::vector<Candidate> candidates;
  };

  void for_each_frame(const std::shared_ptr<const OnnxFile>& network, const std::vector<int>& which,
                      const std::function<void(int, std::vector<Candidate>)>& visit) const;

  const Recipe& recipe_;
  const Frames& frames_;
  std::vector<Reference> references_;
};

}  // namespace zerohop::quantize
