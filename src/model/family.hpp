#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/onnx_file.hpp"
#include "model/layout.hpp"
#include "zerohop/error.hpp"

namespace zerohop {

/// What a family is recognised from. The outputs' extents may still be dynamic.
struct Evidence {
  const OnnxFile& file;
  Size input;
  std::span<const TensorSpec> outputs;

  /// Empty when the file has no such entry.
  std::string_view metadata(const std::string& key) const;
  bool uses(const std::string& operation) const { return file.operators.contains(operation); }
  /// Null when it has none of that name.
  const TensorSpec* output(std::string_view name) const;
  /// Null unless its one output is a table of floats.
  const TensorSpec* only_table() const;
  /// The number of cells in grids of `finest` to `coarsest` pixels.
  std::int64_t cells(int finest, int coarsest) const;
  /// Whether `count` is that number, or dynamic.
  bool is_grid(std::int64_t count, int finest, int coarsest) const;
  /// The file's `names`, or else default ones for `classes`, which may be dynamic if it has names.
  /// Throws model.labels if they cannot be read, or are not as many.
  Labels labels(std::int64_t classes) const;
};

/// A network that was cut down to the part that zerohop runs, and how to run that.
struct Trimmed {
  std::shared_ptr<const OnnxFile> network;
  Manifest manifest;
};

/// Throws misconfig.option unless both sides are multiples of this.
void require_multiples(Size input, int multiple);

bool takes_one_image(const OnnxFile& file);
/// Empty unless it takes one image, and fixes both of its sides.
std::optional<Size> exported_size(const OnnxFile& file);
/// No extent is empty or absurd.
bool has_sane_axes(const TensorSpec& output, int rank);
bool is_floats(const TensorSpec& output, int rank);
/// Of shape [batch, length], or that with two more axes of 1.
bool is_vector(const TensorSpec& output);
/// Of shape [batch, height, width] or [batch, 1, height, width].
bool is_map_of_integers(const TensorSpec& output);
/// Names, types and shapes, for a message.
std::string describe(std::span<const TensorSpec> specs);

/// Each gives nothing unless the network is of its family.
std::optional<Layout> recognise_rtdetr(const Evidence& evidence);
std::optional<Layout> recognise_end_to_end(const Evidence& evidence);
std::optional<Layout> recognise_yolov5(const Evidence& evidence);
std::optional<Layout> recognise_yolov8(const Evidence& evidence);
std::optional<Layout> recognise_yolox(const Evidence& evidence);
std::optional<Layout> recognise_detr(const Evidence& evidence);
std::optional<Layout> recognise_semantic(const Evidence& evidence);
std::optional<Layout> recognise_embedder(const Evidence& evidence);
std::optional<Layout> recognise_classifier(const Evidence& evidence);

/// The same for families whose exports hold steps that zerohop does itself, in batches.
std::optional<Trimmed> trim_ssd(const std::shared_ptr<const OnnxFile>& file);
std::optional<Trimmed> trim_superpoint(const std::shared_ptr<const OnnxFile>& file);

/// Tries every family, and throws when none fits.
Layout recognise(const Evidence& evidence);
/// Tries users' families, and then those that trim.
std::optional<Trimmed> adopt(const std::shared_ptr<const OnnxFile>& file);

/// The error for a size that a network cannot take. `reason` follows "since".
Error fixed_size(const OnnxFile& file, Size exported, Size wanted, std::string_view reason);

/// The error for a network that no family fits. It lists the shapes.
Error unknown_layout(const OnnxFile& file, std::span<const TensorSpec> outputs);

}  // namespace zerohop
