#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "engine/native/plan.hpp"
#include "engine/network.hpp"

namespace zerohop::native {

struct StepTime {
  std::string kernel;
  /// For the whole batch, with the step run alone.
  double seconds = 0;
};

/// How one candidate did on one distinct convolution.
struct TrialResult {
  std::string signature;
  std::string kernel;
  /// Infinite if it would not run.
  double seconds = 0;
  bool is_right = false;
};

/// A plan at work. On a GPU that is tuned kernels in a CUDA graph. On the CPU it is a slow, plain
/// interpreter, which exists so that the compiler can be tested anywhere.
class NativeNetwork : public Network {
 public:
  struct Config {
    std::shared_ptr<const Plan> plan;
    std::string model_hash;
    /// Empty for no cache.
    std::filesystem::path cache_folder;
    /// With this the tuner asks every family, checks every candidate, and tells of each.
    std::function<void(const TrialResult&)> on_trial;
  };

  virtual const Plan& plan() const = 0;
  /// For OpenedNetwork.
  virtual std::string detail() const = 0;
  /// Times each step of the plan on the inputs as they are, and leaves the outputs undefined.
  virtual std::vector<StepTime> time_steps() = 0;
};

}  // namespace zerohop::native
