#include "model/quantize/drift.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "accuracy/pairing.hpp"
#include "model/quantize/probe.hpp"

namespace zerohop::quantize {
namespace {

/// Each group of layers is tried on these, so they are most of the work.
constexpr int kTrialFrames = 6;
/// Added to each frame's squared scores, so that the noise in empty frames does not pass for drift.
constexpr double kLeastWeight = 0.25;

double squared(double value) {
  return value * value;
}

}  // namespace

DriftMeter::DriftMeter(const Recipe& recipe, const std::shared_ptr<const OnnxFile>& original,
                       const Frames& frames, const std::function<void(double)>& on_progress)
    : recipe_(recipe), frames_(frames), references_(std::min(frames.size(), kTrialFrames)) {
  const int count = frames.size();
  for_each_frame(original, spread(count, count), [&](int frame, std::vector<Candidate> candidates) {
    double weight = kLeastWeight;
    for (const Candidate& candidate : candidates) {
      weight += squared(candidate.score);
    }
    // One from each stretch of the frames, so that every input has its say.
    Reference& best = references_[frame * references_.size() / count];
    if (weight > best.weight) {
      best = {frame, weight, std::move(candidates)};
    }
    on_progress((frame + 1.0) / count);
  });
}

double DriftMeter::measure(const std::shared_ptr<const OnnxFile>& network) const {
  std::vector<int> which(references_.size());
  std::ranges::transform(references_, which.begin(), &Reference::frame);
  double change = 0;
  double weight = 0;
  for_each_frame(network, which, [&](int place, const std::vector<Candidate>& candidates) {
    const std::vector<Candidate>& originals = references_[place].candidates;
    for (std::size_t index = 0; index < std::min(originals.size(), candidates.size()); ++index) {
      const Candidate& before = originals[index];
      const Candidate& after = candidates[index];
      const float moved = 1 - accuracy::iou(before.box, after.box);
      change += squared(after.score - before.score) + squared(before.score * moved);
    }
    weight += references_[place].weight;
  });
  return change / weight;
}

void DriftMeter::for_each_frame(
    const std::shared_ptr<const OnnxFile>& network, const std::vector<int>& which,
    const std::function<void(int, std::vector<Candidate>)>& visit) const {
  int place = 0;
  run_frames(network, frames_, which, [&](std::span<const Tensor> outputs, int count) {
    const Head head = std::get<ObjectHead>(recipe_.head_in(outputs)).boxes;
    for (int item = 0; item < count; ++item) {
      std::vector<Candidate> candidates(head.candidates);
      for (int index = 0; index < head.candidates; ++index) {
        const float score = best_class(head, item, index, 0).score;
        candidates[index] = {std::isfinite(score) ? score : 0,
                             read_box(head, item, head.row_of(index))};
      }
      visit(place++, std::move(candidates));
    }
  });
}

}  // namespace zerohop::quantize
