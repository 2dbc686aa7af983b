#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "kernels/heads/reader.hpp"
#include "kernels/preprocess/preprocessor.hpp"
#include "zerohop/family.hpp"

namespace zerohop {

inline constexpr int kLongestInputSide = 8192;
inline constexpr int kLongestOutputAxis = 1 << 22;
inline constexpr int kMostJoints = 1024;
inline constexpr int kBoxColumns = 4;
/// Those that ScoreRule::Labelled reads.
inline constexpr int kLabelledColumns = 2;

/// Channel c of the input is (level / divisor - mean[c]) / deviation[c].
struct Normalisation {
  float divisor = 1;
  Pixel mean{};
  Pixel deviation{1, 1, 1};

  /// Sets the format's gain and offset.
  void apply_to(InputFormat& format) const;
};

inline constexpr Normalisation kImageNet{
    .divisor = 255, .mean = {0.485F, 0.456F, 0.406F}, .deviation = {0.229F, 0.224F, 0.225F}};

/// Where some of a head's columns lie in an output of shape [batch, _, _].
struct OutputColumns {
  std::string output;
  /// 1 or 2. The other axis holds the columns.
  int candidate_axis = 1;
  int first = 0;

  int column_axis() const { return candidate_axis == 1 ? 2 : 1; }
};

struct MaskLayout {
  /// As many as the prototypes have channels.
  OutputColumns coefficients;
  std::string prototypes;
};

struct PoseLayout {
  OutputColumns columns;
  int joints = 0;
  /// For each joint: 2, or 3 with a score.
  int values = 3;
};

struct ObjectLayout {
  ScoreRule score_rule = ScoreRule::Probabilities;
  BoxRule box_rule = BoxRule::Pixels;
  OutputColumns scores;
  OutputColumns boxes;
  bool needs_nms = true;
  /// A box is a candidate for so many of its best classes.
  int classes_per_box = 1;
  std::optional<MaskLayout> masks;
  std::optional<PoseLayout> pose;
  std::optional<OutputColumns> angle;
};

struct ClassLayout {
  std::string output;
  bool has_logits = true;
};

struct EmbeddingLayout {
  std::string output;
};

struct RegionLayout {
  std::string output;
  /// The network gives classes' numbers, and nothing says how many there are.
  bool has_any_classes = false;
};

struct PointLayout {
  std::string logits;
  std::string descriptors;
  PeakRules rules;
};

/// How to feed a network and read it.
struct Layout {
  std::string family;
  /// A Recipe sets its gain and offset from `normalisation`.
  InputFormat format;
  Normalisation normalisation;
  /// The input's sides are multiples of this.
  int size_multiple = 1;
  /// In the order of Task.
  std::variant<ObjectLayout, ClassLayout, EmbeddingLayout, RegionLayout, PointLayout> head;
  Labels labels;
  /// For each of the head's classes, its place in `labels` or -1. Empty means the same place.
  std::vector<int> class_ids;

  // A manifest does not hold these.

  /// For a file that leaves its size open.
  std::optional<Size> usual_size;
  /// The files beside the network that were read for it.
  std::vector<std::filesystem::path> sources;
  /// Nothing said how to feed it, so its kind's usual way was taken.
  bool is_input_assumed = false;

  Task task() const { return static_cast<Task>(head.index()); }
  /// Null for another task.
  const ObjectLayout* objects() const { return std::get_if<ObjectLayout>(&head); }
  int head_classes() const {
    return static_cast<int>(class_ids.empty() ? labels.size() : class_ids.size());
  }
};

/// A layout for one size of input, as a package stores it. docs/packages.md defines the format.
struct Manifest {
  Size input;
  Layout layout;
};

}  // namespace zerohop
