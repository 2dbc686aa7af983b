#include "model/quantize/quantizer.hpp"

#include <map>
#include <utility>

#include "model/quantize/calibration.hpp"
#include "model/quantize/drift.hpp"
#include "model/quantize/prepare.hpp"
#include "model/quantize/qdq.hpp"
#include "model/quantize/work.hpp"

namespace zerohop::quantize {
namespace {

using rewrite::Draft;
using Step = QuantizeProgress::Step;

/// Scores that move by a tenth of their size. Below it nothing more stays float.
constexpr double kAllowedDrift = 0.01;
/// A group that drifts less keeps its wider range, which is safer on frames that were not seen.
constexpr double kSlightDrift = kAllowedDrift / 50;
/// A group may stay float if it drifts by this much for each whole network's worth of its cost.
constexpr double kLeastDriftPerCost = 0.1;

using Measure = std::function<double(std::span<const Group>)>;

/// Tries the group alone, and narrows its range while that helps. Gives the drift that is left.
double choose_rounding(Group& group, const Measure& drift_of) {
  double drift = drift_of({&group, 1});
  Group trial = group;
  while (drift > kSlightDrift && ++trial.choice < trial.roundings.size()) {
    const double narrower = drift_of({&trial, 1});
    if (narrower > drift) {
      break;
    }
    drift = narrower;
    group.choice = trial.choice;
  }
  return drift;
}

/// Those that drift most for their cost are taken out, one by one, and so stay float.
void tune(std::vector<Group>& groups, const Work& work, const Measure& drift_of,
          const ProgressHandler& on_progress) {
  std::multimap<double, int, std::greater<>> worst_first;
  for (Group& group : groups) {
    worst_first.emplace(choose_rounding(group, drift_of) / work.share_of_cost(group),
                        group.layers[0].node);
    on_progress({Step::Searching, static_cast<double>(worst_first.size()) / std::ssize(groups)});
  }
  for (const auto& [drift_per_cost, first_node] : worst_first) {
    if (drift_per_cost < kLeastDriftPerCost || drift_of(groups) <= kAllowedDrift) {
      break;
    }
    std::erase_if(groups,
                  [node = first_node](const Group& group) { return group.layers[0].node == node; });
  }
}

}  // namespace

void require_quantizable(const OnnxFile& file) {
  const Draft draft = float_draft(file);
  // Layers are judged by how each row of the output moves, and ranked rows change places.
  if (file.operators.contains("TopK") || file.operators.contains("NonMaxSuppression")) {
    throw not_quantizable(file, "it ranks or suppresses its own boxes",
                          "export it without NMS or an end-to-end head, or run it as it is");
  }
  find_groups(draft);
}

Quantized quantized(const Recipe& recipe, const Frames& frames, bool searches,
                    const ProgressHandler& on_progress) {
  Draft draft = float_draft(*recipe.file);
  std::vector<Group> groups = find_groups(draft);
  upgrade_opset(draft, frames);

  calibrate(groups, draft, frames, [&](double fraction) {
    on_progress({Step::Calibrating, searches ? fraction * 2 / 3 : fraction});
  });
  const Work work(draft, frames);
  if (searches) {
    // Of three passes over the frames, the meter makes the last.
    const DriftMeter meter(recipe, Draft(draft).finish(), frames, [&](double fraction) {
      on_progress({Step::Calibrating, (2 + fraction) / 3});
    });
    const Measure drift_of = [&](std::span<const Group> some) {
      return meter.measure(with_int8(draft, some));
    };
    tune(groups, work, drift_of, on_progress);
  }
  if (groups.empty()) {
    throw not_quantizable(*recipe.file, "INT8 spoils its results in every layer",
                          "run it as it is");
  }

  QuantizeReport report{.frames = frames.size(), .convolutions = work.convolutions()};
  for (const Group& group : groups) {
    report.int8_convolutions += static_cast<int>(group.layers.size());
    report.int8_share += work.share_of_multiplications(group);
  }
  return {with_int8(std::move(draft), groups), report};
}

}  // namespace zerohop::quantize
