#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/implementations.hpp"
#include "kernels/map/mapper.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {

/// A node that has one Job done for each sample, a batch at a time.
template <class Job>
class MapNode : public Node {
 public:
  void open(NodeContext& context) override {
    mapper_ = make_on<Mapper<Job>>(StageContext::of(context).queue());
    jobs_.reserve(context.batch_size());
  }

  void process(std::span<Sample> batch, NodeContext& context) final {
    jobs_.clear();
    for (Sample& sample : batch) {
      jobs_.push_back(prepare(sample, context));
      context.emit(std::move(sample));
    }
    mapper_->enqueue(jobs_);
  }

 private:
  /// Puts the memory for its result into `sample`, and returns the job that fills it.
  virtual Job prepare(Sample& sample, NodeContext& context) = 0;

  std::unique_ptr<Mapper<Job>> mapper_;
  std::vector<Job> jobs_;
};

}  // namespace zerohop::nodes
