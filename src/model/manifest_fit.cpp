#include <algorithm>

#include <fmt/format.h>

#include "core/files.hpp"
#include "model/manifest.hpp"

// The kernels trust a layout, so this is what keeps them inside the network's outputs.

namespace zerohop {
namespace {

Error mismatch(const Evidence& evidence, const std::string& manifest, const std::string& network) {
  return Error("model.mismatch",
               fmt::format("the manifest of {} {}, but the network {}", quoted(evidence.file.path),
                           manifest, network),
               "correct the manifest, or pack the network that it was written for")
      .with_values("the network " + network, "the manifest " + manifest);
}

bool differ(std::int64_t a, std::int64_t b) {
  return a != Shape::kDynamic && b != Shape::kDynamic && a != b;
}

struct Table {
  std::int64_t candidates;
  std::int64_t columns;
};

Table table_of(const OutputColumns& where, const Evidence& evidence) {
  const auto output = std::ranges::find(evidence.outputs, where.output, &TensorSpec::name);
  if (output == evidence.outputs.end() || !is_table_of_floats(*output)) {
    throw mismatch(evidence, fmt::format("reads '{}' as floats with three axes", where.output),
                   "gives " + describe(evidence.outputs));
  }
  return {output->shape[where.candidate_axis], output->shape[where.column_axis()]};
}

void require_input(const Evidence& evidence) {
  const OnnxFile& file = evidence.file;
  const Size size = evidence.input;
  if (!takes_one_image(file) || differ(file.inputs[0].shape[2], size.height) ||
      differ(file.inputs[0].shape[3], size.width)) {
    throw mismatch(evidence, fmt::format("feeds one image of {}x{}", size.width, size.height),
                   "takes " + describe(file.inputs));
  }
}

void require_boxes(const Layout& layout, const Table& boxes, const Evidence& evidence) {
  const int end = layout.boxes.first + kBoxColumns;
  if (boxes.columns != Shape::kDynamic && end > boxes.columns) {
    throw mismatch(evidence,
                   fmt::format("reads boxes from columns {} to {}", layout.boxes.first, end - 1),
                   fmt::format("has {} columns in '{}'", boxes.columns, layout.boxes.output));
  }
  if (layout.box_rule == BoxRule::GridCells && !evidence.is_grid(boxes.candidates, 8, 32)) {
    throw mismatch(evidence, fmt::format("reads {} grid cells", evidence.cells(8, 32)),
                   fmt::format("has {} candidates", boxes.candidates));
  }
}

/// Scores run to the end of their output, or up to the boxes if those come after them.
void require_scores(const Layout& layout, const Table& scores, const Evidence& evidence) {
  const int first = layout.scores.first;
  const bool shared = layout.scores.output == layout.boxes.output;
  if (shared && first >= layout.boxes.first && first < layout.boxes.first + kBoxColumns) {
    throw mismatch(evidence, fmt::format("reads scores from column {}", first),
                   fmt::format("has its boxes in columns {} to {}", layout.boxes.first,
                               layout.boxes.first + kBoxColumns - 1));
  }
  const std::int64_t end =
      shared && layout.boxes.first > first ? layout.boxes.first : scores.columns;
  if (layout.score_rule == ScoreRule::Labelled) {
    if (end != Shape::kDynamic && end - first != kLabelledColumns) {
      throw mismatch(evidence, "reads a score and a class",
                     fmt::format("has {} columns for them in '{}'",
                                 std::max<std::int64_t>(end - first, 0), layout.scores.output));
    }
    return;
  }
  const int other_columns = layout.score_rule == ScoreRule::Probabilities ? 0 : 1;
  const std::int64_t classes = std::max<std::int64_t>(end - first - other_columns, 0);
  if (end != Shape::kDynamic && classes != std::ssize(layout.class_ids)) {
    throw mismatch(evidence, fmt::format("has {} labels", layout.class_ids.size()),
                   fmt::format("scores {} classes in '{}'", classes, layout.scores.output));
  }
}

}  // namespace

void require_fit(const Layout& layout, const Evidence& evidence) {
  require_input(evidence);
  const Table boxes = table_of(layout.boxes, evidence);
  const Table scores = table_of(layout.scores, evidence);
  if (differ(boxes.candidates, scores.candidates)) {
    throw mismatch(evidence, "pairs each box with a row of scores",
                   fmt::format("has {} boxes and {} rows along those axes", boxes.candidates,
                               scores.candidates));
  }
  require_boxes(layout, boxes, evidence);
  require_scores(layout, scores, evidence);
}

}  // namespace zerohop
