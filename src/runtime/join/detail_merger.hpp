#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/stage_context.hpp"

namespace zerohop {

/// Puts the details of several samples into one list.
class DetailMerger {
 public:
  explicit DetailMerger(StageContext& stage);

  /// Gives `merged`, which may be a part itself, the details of the parts that `ports` name.
  void merge(Sample& merged, std::span<const Sample* const> parts, std::span<const int> ports);

  /// Where an object of the part at that place among the ports now has its details.
  int moved(std::size_t place, int details) const {
    return details == 0 ? 0 : details + shifts_[place];
  }

 private:
  using ClassNames = std::shared_ptr<const std::vector<Labels>>;

  void unite_class_names(std::span<const Sample* const> parts, std::span<const int> ports);

  BufferPool* lists_;
  std::vector<int> shifts_;
  std::vector<ClassNames> class_names_;
  ClassNames united_;
};

}  // namespace zerohop
