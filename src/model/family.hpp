#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/onnx_file.hpp"
#include "kernels/boxes/head.hpp"
#include "kernels/preprocess/preprocessor.hpp"
#include "zerohop/error.hpp"
#include "zerohop/sample.hpp"

namespace zerohop {

inline constexpr int kLongestInputSide = 8192;
inline constexpr int kLongestOutputAxis = 1 << 22;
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

/// Where some of a head's columns lie in an output of shape [batch, _, _].
struct OutputColumns {
  std::string output;
  /// 1 or 2. The other axis holds the columns.
  int candidate_axis = 1;
  int first = 0;

  int column_axis() const { return candidate_axis == 1 ? 2 : 1; }
};

/// How to feed a detector and read it.
struct Layout {
  std::string family;
  /// A Detector sets its gain and offset from `normalisation`.
  InputFormat format;
  Normalisation normalisation;
  /// The input's sides are multiples of this.
  int size_multiple = 1;
  ScoreRule score_rule = ScoreRule::Probabilities;
  BoxRule box_rule = BoxRule::Pixels;
  OutputColumns scores;
  OutputColumns boxes;
  bool needs_nms = true;
  Labels labels;
  /// For each of the head's classes, its place in `labels` or -1. Empty means the same place.
  std::vector<int> class_ids;
};

/// What a family is recognised from. The outputs' extents may still be dynamic.
struct Evidence {
  const OnnxFile& file;
  Size input;
  std::span<const TensorSpec> outputs;

  /// Empty when the file has no such entry.
  std::string_view metadata(const std::string& key) const;
  bool uses(const std::string& operation) const { return file.operators.contains(operation); }
  /// The number of cells in grids of `finest` to `coarsest` pixels.
  std::int64_t cells(int finest, int coarsest) const;
  /// Whether `count` is that number, or dynamic.
  bool is_grid(std::int64_t count, int finest, int coarsest) const;
  /// The file's `names`, or else default ones for `classes`, which may be dynamic if it has names.
  /// Throws model.labels if they cannot be read, or are not as many.
  Labels labels(std::int64_t classes) const;
};

/// Throws misconfig.option unless both sides are multiples of this.
void require_multiples(Size input, int multiple);

bool takes_one_image(const OnnxFile& file);
/// Empty unless it takes one image, and fixes both of its sides.
std::optional<Size> exported_size(const OnnxFile& file);
bool is_table_of_floats(const TensorSpec& output);
/// Names, types and shapes, for a message.
std::string describe(std::span<const TensorSpec> specs);

/// How Ultralytics feeds each of its YOLO models. The head is left to the family.
Layout yolo_layout(std::string family, const Evidence& evidence);

/// Each gives nothing unless the network is of its family.
std::optional<Layout> recognise_rtdetr(const Evidence& evidence);
std::optional<Layout> recognise_end_to_end(const Evidence& evidence);
std::optional<Layout> recognise_yolov5(const Evidence& evidence);
std::optional<Layout> recognise_yolov8(const Evidence& evidence);
std::optional<Layout> recognise_yolox(const Evidence& evidence);
std::optional<Layout> recognise_detr(const Evidence& evidence);

/// Tries every family, and throws when none fits.
Layout recognise(const Evidence& evidence);

/// The error for a size that a network cannot take. `reason` follows "since".
Error fixed_size(const OnnxFile& file, Size exported, Size wanted, std::string_view reason);

/// The error for a network that no family fits. It lists the shapes.
Error unknown_layout(const OnnxFile& file, std::span<const TensorSpec> outputs);

}  // namespace zerohop
