#pragma once

#include <memory>
#include <span>
#include <vector>

#include "model/family.hpp"
#include "model/model_file.hpp"
#include "zerohop/model.hpp"

namespace zerohop {

/// Throws misconfig.option for a value that is out of range.
void validate(const ModelOptions& options);

/// A network that was recognised or has a manifest, with the user's options checked against it.
struct Recipe {
  std::shared_ptr<const OnnxFile> file;
  ModelOptions options;
  bool from_manifest = false;
  Size input;
  Layout layout;
  /// For each of the head's classes, the ID that it is reported as, or -1 to drop it.
  std::vector<int> class_ids;

  static Recipe of(const ModelFile& model, const ModelOptions& options);

  /// Points into an open network's outputs. Extents that the file left open are checked here.
  AnyHead head_in(std::span<const Tensor> outputs) const;

  /// Throws misconfig.option, saying that `feature` is for those tasks alone.
  void require_task(std::initializer_list<Task> tasks, std::string_view feature) const;
};

}  // namespace zerohop
