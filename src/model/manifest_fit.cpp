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

/// `kind` is for the message, and follows "as".
const TensorSpec& output_of(const std::string& name, const Evidence& evidence, const char* kind,
                            bool (*is_of_kind)(const TensorSpec&)) {
  const TensorSpec* const output = evidence.output(name);
  if (output == nullptr || !is_of_kind(*output)) {
    throw mismatch(evidence, fmt::format("reads '{}' as {}", name, kind),
                   "gives " + describe(evidence.outputs));
  }
  return *output;
}

const Shape& planes_of(const std::string& name, const Evidence& evidence) {
  const auto fits = [](const TensorSpec& output) {
    return is_floats(output, 4) && std::max(output.shape[2], output.shape[3]) <= kLongestInputSide;
  };
  return output_of(name, evidence, "floats with four axes", fits).shape;
}

Table table_of(const OutputColumns& where, const Evidence& evidence) {
  const auto fits = [](const TensorSpec& output) { return is_floats(output, 3); };
  const Shape& shape = output_of(where.output, evidence, "floats with three axes", fits).shape;
  return {shape[where.candidate_axis], shape[where.column_axis()]};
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

/// Columns of which each candidate has a fixed number.
struct Part {
  const char* name;
  OutputColumns where;
  std::int64_t columns;
};

std::vector<Part> parts_of(const ObjectLayout& head, const Evidence& evidence) {
  std::vector<Part> parts{{"boxes", head.boxes, kBoxColumns}};
  if (head.angle) {
    parts.push_back({"angles", *head.angle, 1});
  }
  if (head.masks) {
    const std::int64_t channels = planes_of(head.masks->prototypes, evidence)[1];
    parts.push_back({"masks", head.masks->coefficients, std::max<std::int64_t>(channels, 1)});
  }
  if (head.pose) {
    parts.push_back({"keypoints", head.pose->columns, head.pose->joints * head.pose->values});
  }
  return parts;
}

void require_part(const Part& part, const Table& scores, const Evidence& evidence) {
  const Table table = table_of(part.where, evidence);
  if (differ(table.candidates, scores.candidates)) {
    throw mismatch(evidence, fmt::format("pairs its {} with rows of scores", part.name),
                   fmt::format("has {} {} and {} rows along those axes", table.candidates,
                               part.name, scores.candidates));
  }
  const std::int64_t end = part.where.first + part.columns;
  if (table.columns != Shape::kDynamic && end > table.columns) {
    throw mismatch(
        evidence,
        fmt::format("reads {} from columns {} to {}", part.name, part.where.first, end - 1),
        fmt::format("has {} columns in '{}'", table.columns, part.where.output));
  }
}

/// Scores run to the end of their output, or up to the next part of it.
std::int64_t end_of_scores(const OutputColumns& scores, const std::vector<Part>& parts,
                           const Evidence& evidence) {
  std::int64_t end = table_of(scores, evidence).columns;
  for (const Part& part : parts) {
    const int first = part.where.first;
    if (part.where.output != scores.output) {
      continue;
    }
    if (scores.first >= first && scores.first < first + part.columns) {
      throw mismatch(evidence, fmt::format("reads scores from column {}", scores.first),
                     fmt::format("has its {} in columns {} to {}", part.name, first,
                                 first + part.columns - 1));
    }
    if (first > scores.first && (end == Shape::kDynamic || first < end)) {
      end = first;
    }
  }
  return end;
}

void require_classes(const Layout& layout, std::int64_t classes, const std::string& output,
                     const Evidence& evidence) {
  if (differ(classes, layout.head_classes())) {
    throw mismatch(evidence, fmt::format("has {} labels", layout.head_classes()),
                   fmt::format("scores {} classes in '{}'", classes, output));
  }
}

void require_head(const ObjectLayout& head, const Layout& layout, const Evidence& evidence) {
  const std::vector<Part> parts = parts_of(head, evidence);
  const Table scores = table_of(head.scores, evidence);
  for (const Part& part : parts) {
    require_part(part, scores, evidence);
  }
  if (head.box_rule == BoxRule::GridCells && !evidence.is_grid(scores.candidates, 8, 32)) {
    throw mismatch(evidence, fmt::format("reads {} grid cells", evidence.cells(8, 32)),
                   fmt::format("has {} candidates", scores.candidates));
  }
  const std::int64_t end = end_of_scores(head.scores, parts, evidence);
  if (end == Shape::kDynamic) {
    return;
  }
  const std::int64_t columns = std::max<std::int64_t>(end - head.scores.first, 0);
  if (head.score_rule != ScoreRule::Labelled) {
    const bool has_one_more =
        head.score_rule == ScoreRule::Objectness || head.score_rule == ScoreRule::Softmax;
    require_classes(layout, std::max<std::int64_t>(columns - (has_one_more ? 1 : 0), 0),
                    head.scores.output, evidence);
  } else if (columns != kLabelledColumns) {
    throw mismatch(evidence, "reads a score and a class",
                   fmt::format("has {} columns for them in '{}'", columns, head.scores.output));
  }
}

void require_head(const ClassLayout& head, const Layout& layout, const Evidence& evidence) {
  const TensorSpec& output = output_of(head.output, evidence, "a vector of floats", is_vector);
  require_classes(layout, output.shape[1], head.output, evidence);
}

void require_head(const EmbeddingLayout& head, const Layout& /*layout*/, const Evidence& evidence) {
  output_of(head.output, evidence, "a vector of floats, or tokens",
            [](const TensorSpec& output) { return is_vector(output) || is_floats(output, 3); });
}

void require_head(const RegionLayout& head, const Layout& layout, const Evidence& evidence) {
  if (layout.head_classes() > RegionHead::kMostClasses) {
    throw mismatch(evidence, fmt::format("has {} labels", layout.head_classes()),
                   fmt::format("can be read for {} at most", RegionHead::kMostClasses));
  }
  const TensorSpec* const output = evidence.output(head.output);
  if (output == nullptr || !is_map_of_integers(*output)) {
    const std::int64_t channels = planes_of(head.output, evidence)[1];
    require_classes(layout, channels == 1 ? 2 : channels, head.output, evidence);
  }
}

void require_head(const PointLayout& head, const Layout& /*layout*/, const Evidence& evidence) {
  constexpr int kCell = PointHead::kCell;
  const Shape& logits = planes_of(head.logits, evidence);
  const Shape& descriptors = planes_of(head.descriptors, evidence);
  const Size cells{evidence.input.width / kCell, evidence.input.height / kCell};
  const auto has_cells = [&](const Shape& shape) {
    return !differ(shape[2], cells.height) && !differ(shape[3], cells.width);
  };
  if (differ(logits[1], kCell * kCell + 1) || !has_cells(logits) || !has_cells(descriptors)) {
    throw mismatch(evidence,
                   fmt::format("reads {} logits and a descriptor for each of {} cells",
                               kCell * kCell + 1, to_string(cells)),
                   "gives " + describe(evidence.outputs));
  }
}

}  // namespace

void require_fit(const Layout& layout, const Evidence& evidence) {
  require_input(evidence);
  std::visit([&](const auto& head) { require_head(head, layout, evidence); }, layout.head);
}

}  // namespace zerohop
