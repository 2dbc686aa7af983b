#pragma once

#include "model/family.hpp"

namespace zerohop {

/// What Transformers and timm leave beside a network, in config.json and preprocessor_config.json.
/// An ONNX file does not hold its own preprocessing, so this is all that can tell it.
class TrainingConfig {
 public:
  /// Files that are not there say nothing. Throws model.config for one that cannot be followed.
  explicit TrainingConfig(const Evidence& evidence);

  /// Empty when it does not say.
  const std::string& model_type() const { return model_type_; }
  /// An extent that the file leaves open is the number of labels and `more`, if there are labels.
  std::int64_t extent_or_labels(std::int64_t extent, int more = 0) const;
  /// The network's own, else those of the files, else default ones. Throws model.labels unless they
  /// are as many as `classes`, where that is not dynamic.
  Labels labels(std::int64_t classes) const;
  bool has_labels() const { return !labels_.empty() || !evidence_.metadata("names").empty(); }

  /// Replaces the layout's preprocessing, if the files have one, and gives whether they do.
  bool apply_to(Layout& layout) const;

  struct Preprocessing {
    InputFormat format;
    Normalisation normalisation;
    std::optional<Size> size;
  };

 private:
  const Evidence& evidence_;
  std::vector<std::filesystem::path> sources_;
  std::string model_type_;
  Labels labels_;
  std::optional<Preprocessing> preprocessing_;
};

}  // namespace zerohop
