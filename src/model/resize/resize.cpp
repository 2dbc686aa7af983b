#include "model/resize/resize.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "model/family.hpp"
#include "model/resize/step.hpp"

namespace zerohop::resize {
namespace {

/// Far more than any head joins, and few enough that no file can make a list grow without end.
constexpr std::size_t kMostGrids = 64;

Integers measure(Step& step) {
  const Integers extents = extents_at(step.axes(0), step.exported());
  const std::int64_t rank = std::ssize(extents);
  const auto place = [&](const char* name, std::int64_t fallback) {
    const std::int64_t axis = rewrite::integer_attribute(step.node(), name, fallback);
    return extents.begin() + std::clamp<std::int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  return {place("start", 0), std::max(place("start", 0), place("end", rank))};
}

/// The numbers of cells may be moved about and looked up, and nothing else.
void follow_positions(Trace& trace, Step& step, const std::string& type) {
  const std::set<std::string> movers{"Expand",         "Flatten", "Gather",
                                     "GatherElements", "Tile",    "Unsqueeze"};
  for (int input = 0; input < step.node().input_size(); ++input) {
    if (trace.positions.contains(step.node().input(input))) {
      step.require(movers.contains(type) && (input == 0 || type == "GatherElements"),
                   "computes with the number of a cell");
      if (input == 0) {
        step.holds_positions(0);
      }
    }
  }
}

void follow(Trace& trace, onnx::NodeProto& node, const Rules& rules) {
  Step step(trace, node);
  for (const std::string& output : node.output()) {
    step.require(!trace.constants.holds(output) && !trace.axes.contains(output),
                 "makes a tensor that exists already");
  }
  const auto is_constant = [&trace](const std::string& name) {
    return name.empty() || trace.constants.holds(name);
  };
  if (std::ranges::all_of(node.input(), is_constant)) {
    trace.constants.add(node);
    return;
  }
  const std::string type = rewrite::type_of(node);
  if (type == "Shape") {
    trace.constants.add_measured(node.output(0), measure(step));
    return;
  }
  step.require(rules.contains(type), "is an operator that cannot be resized");
  const Results results = rules.at(type)(step);
  step.require(std::ssize(results) == node.output_size());
  follow_positions(trace, step, type);
  for (const std::string& input : node.input()) {
    step.require(!trace.constants.is_measured(input), "computes with the extents of a tensor");
  }
  for (int index = 0; index < node.output_size(); ++index) {
    const Axes& axes = trace.axes[node.output(index)] = results[index];
    step.require(axes.size() <= Shape::kMaxRank &&
                 rewrite::product(extents_at(axes, trace.exported)) > 0 &&
                 std::ranges::all_of(
                     axes, [](const Axis& axis) { return axis.strides.size() <= kMostGrids; }));
  }
}

/// Each stride divides a side of the exported size, so this cannot overflow.
int common_stride(const Trace& trace) {
  int multiple = 1;
  for (const auto& [name, axes] : trace.axes) {
    for (const Axis& axis : axes) {
      multiple =
          std::accumulate(axis.strides.begin(), axis.strides.end(), multiple, std::lcm<int, int>);
    }
  }
  return multiple;
}

void declare_shapes(Trace& trace) {
  onnx::GraphProto& graph = trace.draft.graph();
  for (auto* ports : {graph.mutable_input(), graph.mutable_output(), graph.mutable_value_info()}) {
    for (onnx::ValueInfoProto& port : *ports) {
      if (trace.axes.contains(port.name())) {
        auto& shape = *port.mutable_type()->mutable_tensor_type()->mutable_shape();
        shape.clear_dim();
        for (const std::int64_t extent : extents_at(trace.axes[port.name()], trace.wanted)) {
          shape.add_dim()->set_dim_value(extent);
        }
      }
    }
  }
  // Ultralytics' tools take the size from here.
  for (auto& entry : *trace.draft.model().mutable_metadata_props()) {
    if (entry.key() == "imgsz") {
      entry.set_value(fmt::format("[{}, {}]", trace.wanted.height, trace.wanted.width));
    }
  }
}

}  // namespace

std::shared_ptr<const OnnxFile> resized(const OnnxFile& file, Size exported, Size wanted) {
  if (rewrite::has_subgraphs(file)) {
    throw fixed_size(file, exported, wanted, "it has a branch or a loop");
  }
  if (std::min(exported.width, exported.height) == 1) {
    throw fixed_size(file, exported, wanted, "that is only one row or column");
  }
  rewrite::Draft draft(file);
  Trace trace{.exported = exported, .wanted = wanted, .draft = draft};
  // Shapes become constants, so a dynamic batch becomes 1. Back ends batch such files themselves.
  const TensorSpec& image = file.inputs[0];
  trace.axes[image.name] = {Axis::fixed(std::max<std::int64_t>(image.shape[0], 1)),
                            Axis::fixed(image.shape[1]), Axis::spatial(Axis::Kind::Rows, {1}),
                            Axis::spatial(Axis::Kind::Columns, {1})};

  Rules rules = layer_rules();
  rules.merge(shape_rules());
  rules.merge(ranking_rules());
  for (onnx::NodeProto& node : *draft.graph().mutable_node()) {
    follow(trace, node, rules);
  }
  for (const TensorSpec& output : file.outputs) {
    if (!trace.axes.contains(output.name)) {
      throw fixed_size(file, exported, wanted,
                       fmt::format("its output '{}' does not come from the pixels", output.name));
    }
  }
  require_multiples(wanted, common_stride(trace));
  declare_shapes(trace);
  return std::move(draft).finish();
}

}  // namespace zerohop::resize
