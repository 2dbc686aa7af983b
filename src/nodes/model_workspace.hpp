#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/result_lists.hpp"
#include "kernels/heads/reader.hpp"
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
                                              int batch, std::span<const TensorSpec> taken,
                                              std::vector<Tensor> example = {});
  ModelWorkspace(StageContext& stage, const ModelContract& terms, int batch,
                 std::unique_ptr<Network> network);

  int batch() const { return batch_; }
  HeadReader::Room room() const { return reader_->room(); }

  /// Each puts sample i into item i.
  void preprocess(std::span<Sample* const> samples);
  void copy_in(std::span<Sample* const> samples, std::span<const TensorSpec> taken);

  void infer(int count) { network_->enqueue(count); }

  /// Puts the results of item i, in the pixels of sample i, where `lists_for(i)` says.
  template <class ListsFor>
  void read(std::span<Sample* const> samples, const ListsFor& lists_for) {
    result_jobs_.clear();
    for (int item = 0; item < std::ssize(samples); ++item) {
      const ResultLists lists = lists_for(item);
      result_jobs_.push_back({mapping_of(*samples[item]), lists.objects, lists.details});
    }
    reader_->enqueue(result_jobs_);
  }

  /// Gives sample i the outputs of item i. There is a pool for each tensor.
  void copy_out(std::span<Sample* const> samples, std::span<const TensorSpec> given,
                std::span<BufferPool* const> pools);

 private:
  Mapping mapping_of(const Sample& sample) const;

  const LoadedModel& model_;
  int batch_;
  std::unique_ptr<Network> network_;
  std::unique_ptr<Rearranger> rearranger_;
  std::unique_ptr<Preprocessor> preprocessor_;
  std::unique_ptr<HeadReader> reader_;
  std::vector<PreprocessJob> preprocess_jobs_;
  std::vector<ResultJob> result_jobs_;
};

}  // namespace zerohop::nodes
