#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/join/detail_merger.hpp"
#include "runtime/join/rule.hpp"

namespace zerohop {

/// Makes one sample of a sample from each input, as the plan says.
class Merger {
 public:
  Merger(const JoinSetting& setting, StageContext& stage);

  /// `parts` are by input. The first is `first` itself, and is changed into the result.
  void merge(Sample& first, std::span<const Sample* const> parts);

 private:
  void take(Sample& first, const Item& item, const Sample& part);
  void gather_objects(Sample& first, std::span<const Sample* const> parts,
                      std::span<const int> ports);
  void unite_labels(std::span<const Sample* const> parts, std::span<const int> ports);

  std::map<Item, std::vector<int>> takes_;
  int max_objects_;
  BufferPool* lists_ = nullptr;
  std::unique_ptr<DetailMerger> details_;

  /// For each list of objects: its labels, and where its classes begin among the united ones.
  std::vector<std::shared_ptr<const Labels>> labels_;
  std::vector<int> first_classes_;
  std::shared_ptr<const Labels> united_labels_;
};

}  // namespace zerohop
