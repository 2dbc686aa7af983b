#pragma once

#include <string>

#include "outputs/mask_outline.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

/// Writes YOLO label files, in the form for the task that each object's details are of.
class YoloSyntax {
 public:
  explicit YoloSyntax(bool with_scores) : with_scores_(with_scores) {}

  void append(std::string& out, const Sample& sample);

 private:
  bool with_scores_;
  MaskOutliner outliner_;
};

}  // namespace zerohop
