#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/boxes/box_decoder.hpp"
#include "kernels/rearrange/rearranger.hpp"
#include "model/loaded_model.hpp"
#include "nodes/model_contract.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// Some of a model's steps, open for batches of one set of shapes. Each function only enqueues.
class ModelWorkspace {
 public:
  /// `taken` are one item's tensors, as the first step takes or makes them. For `example`, see
  /// NetworkRequest. Null if the network is the only step, and an output has no batch axis.
  static std::unique_ptr<ModelWorkspace> open(StageContext& stage, const ModelContract& terms,
                                              std::span<const TensorSpec> taken,
                                              std::vector<Tensor> example);
  ModelWorkspace(StageContext& stage, const LoadedModel& model, ModelSteps steps,
                 std::unique_ptr<Network> network);

  /// Each puts sample i into item i.
  void preprocess(std::span<Sample* const> samples);
  void copy_in(std::span<Sample* const> samples, std::span<const TensorSpec> taken);

  void infer(int count) { network_->enqueue(count); }

  /// Each gives sample i the results of item i. There is a pool for each tensor.
  void decode(std::span<Sample* const> samples, BufferPool& lists);
  void copy_out(std::span<Sample* const> samples, std::span<const TensorSpec> given,
                std::span<BufferPool* const> pools);

 private:
  const LoadedModel& model_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<Rearranger> rearranger_;
  std::unique_ptr<Preprocessor> preprocessor_;
  std::unique_ptr<BoxDecoder> box_decoder_;
  std::vector<PreprocessJob> preprocess_jobs_;
  std::vector<BoxJob> box_jobs_;
};

}  // namespace zerohop::nodes
