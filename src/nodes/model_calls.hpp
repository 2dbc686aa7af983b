#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "model/loaded_model.hpp"
#include "zerohop/run.hpp"

namespace zerohop {

/// Model::run: a graph of ordinary nodes for each kind of call, each kept running between calls.
class ModelCalls {
 public:
  struct Push {
    Payload payload;
    std::optional<Box> region;
  };

  /// Calls of one kind share a run.
  struct Kind {
    Device device;
    int batch = 1;
    /// Empty for images.
    std::vector<TensorSpec> tensors;
    bool on_device = false;

    friend bool operator==(const Kind&, const Kind&) = default;
  };

  struct Call {
    Kind kind;
    Push push;
  };

  explicit ModelCalls(std::shared_ptr<const LoadedModel> model) : model_(std::move(model)) {}

  Tensors run(const Tensors& inputs, const CallOptions& options);
  std::vector<Sample> run(std::span<const Push> images, const CallOptions& options);

  /// The two halves of a call with tensors. The first throws for those that do not suit.
  Call prepare(const Tensors& inputs, const CallOptions& options) const;
  std::vector<Sample> exchange(const Kind& kind, std::span<const Push> pushes);
  /// Throws now what the first such call would, for a network that cannot be opened.
  void open(const CallOptions& options);

 private:
  struct KeptRun {
    Kind kind;
    /// Held for a whole call, so that each caller pulls its own results.
    std::mutex mutex;
    std::optional<Run> run;
  };

  /// Data on a GPU is worked on there, unless the options name another device.
  static Kind kind_for(const Buffer& data, const CallOptions& options);
  KeptRun& kept_for(const Kind& kind);
  Run build(const Kind& kind) const;

  std::shared_ptr<const LoadedModel> model_;
  std::mutex mutex_;
  std::list<KeptRun> runs_;
};

}  // namespace zerohop
