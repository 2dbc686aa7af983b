#pragma once

#include <algorithm>
#include <variant>

#include "engine/model_builder.hpp"
#include "engine/running.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {

/// FP16 rounds by up to 0.0005 a layer. A misplaced element is wrong by about 1.
inline constexpr double kHalfTolerance = 0.02;
inline constexpr double kFloatTolerance = 2e-5;

/// Checks the interpreter on the CPU, or the kernels on a GPU, against ONNX Runtime.
class AgreementTest : public DeviceTest {
 protected:
  /// The inputs run from 0 to `largest`.
  native::Plan expect_agreement(const std::shared_ptr<const OnnxFile>& file, const Shape& shape,
                                double tolerance = kHalfTolerance, float largest = 1) const {
    constexpr int kBatch = 3;
    const std::vector<Values> items = make_items(kBatch, shape, largest);
    const auto network = open_native(queue(), *file, shape, kBatch);
    const std::vector<Result> results = run_items(queue(), *network, items);
    EXPECT_LT(worst_error(results, reference_results(file, shape, items)), tolerance)
        << file->path << "\n"
        << to_string(network->plan());
    return network->plan();
  }

  bool is_on_gpu() const { return device().device().kind == DeviceKind::Cuda; }
};

template <class Kind>
int count_steps(const native::Plan& plan) {
  return std::ranges::count_if(plan.steps, [](const native::Step& step) {
    return std::holds_alternative<Kind>(step.computation);
  });
}

}  // namespace zerohop::testing
