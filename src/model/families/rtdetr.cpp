#include <ranges>

#include <onnx/onnx_pb.h>

#include "model/family.hpp"

// RT-DETR as Ultralytics exports it: one output of [batch, queries, _], whose rows start with a box
// in fractions. Release 8.3 follows that with a score for each class, and 8.4 with a score and a
// class.

namespace zerohop {
namespace {

/// How many tensors are joined last on the way to `output`, or 0. With two classes both forms have
/// six columns, and only this tells them apart.
int parts_of(const OnnxFile& file, std::string output) {
  for (const onnx::NodeProto& node : std::views::reverse(file.model().graph().node())) {
    if (node.output_size() != 1 || node.output(0) != output || node.input_size() == 0) {
      continue;
    }
    if (node.op_type() == "Concat") {
      return node.input_size();
    }
    output = node.input(0);
  }
  return 0;
}

}  // namespace

std::optional<Layout> recognise_rtdetr(const Evidence& evidence) {
  if (evidence.only_table() == nullptr || evidence.metadata("task") != "detect" ||
      evidence.metadata("names").empty() || !evidence.uses("GridSample")) {
    return std::nullopt;
  }
  const TensorSpec& output = evidence.outputs[0];
  const std::int64_t columns = output.shape[2];
  const bool is_open = columns == Shape::kDynamic;
  const int parts = parts_of(evidence.file, output.name);
  const bool is_labelled = parts == 3 && (is_open || columns == kBoxColumns + kLabelledColumns);
  if (!is_labelled && !(parts == 2 && (is_open || columns > kBoxColumns))) {
    return std::nullopt;
  }
  return Layout{
      .family = "rtdetr",
      .format = {.fit = Fit::Stretch},
      .normalisation = {.divisor = 255},
      .size_multiple = 32,
      .head =
          ObjectLayout{.score_rule = is_labelled ? ScoreRule::Labelled : ScoreRule::Probabilities,
                       .box_rule = BoxRule::Fractions,
                       .scores = {.output = output.name, .first = kBoxColumns},
                       .boxes = {.output = output.name},
                       .needs_nms = false},
      .labels = evidence.labels(is_labelled || is_open ? Shape::kDynamic : columns - kBoxColumns)};
}

}  // namespace zerohop
