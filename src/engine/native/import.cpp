#include <algorithm>
#include <set>
#include <unordered_map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "engine/native/operators.hpp"
#include "engine/native/passes.hpp"
#include "engine/onnx_types.hpp"

namespace zerohop::native {
namespace {

/// Before this, broadcasting and Reshape worked differently.
constexpr int kOldestOpset = 7;

// A few bytes can ask for a constant of gigabytes, so folding may make this many elements, and so
// many more for each that the file holds.
constexpr std::int64_t kFoldedElements = 1 << 24;
constexpr std::int64_t kFoldedPerStoredElement = 16;

Error refusal(const OnnxFile& file, const std::string& lack) {
  return {"model.operator",
          fmt::format("the native engine lacks {}, which {} uses", lack, quoted(file.path)),
          "use --backend auto or onnxruntime"};
}

OperatorTable all_operators() {
  OperatorTable table;
  for (const auto some : {constant_operators, elementwise_operators, index_operators,
                          line_operators, product_operators, quantize_operators, sampling_operators,
                          shape_operators, window_operators}) {
    table.merge(some());
  }
  return table;
}

void require_known_operators(const OnnxFile& file, const OperatorTable& table) {
  std::set<std::string> missing;
  for (const std::string& type : read_node_types(file)) {
    if (!table.contains(type)) {
      missing.insert(type);
    }
  }
  if (!missing.empty()) {
    throw refusal(file, fmt::format("{}", fmt::join(missing, ", ")));
  }
  if (read_opset(file) < kOldestOpset) {
    throw refusal(file, fmt::format("opset {}", read_opset(file)));
  }
}

std::int64_t exported_batch(const OnnxFile& file) {
  const bool is_fixed = !file.inputs.empty() && file.inputs.front().shape[0] > 0;
  return is_fixed ? file.inputs.front().shape[0] : 1;
}

class Importer {
 public:
  explicit Importer(const OnnxFile& file)
      : file_(file), source_{file, read_opset(file), exported_batch(file), kFoldedElements} {}

  Graph run(std::span<const Shape> input_shapes) {
    require_known_operators(file_, table_);
    for (std::size_t index = 0; index < file_.inputs.size(); ++index) {
      add_input(file_.inputs[index], input_shapes[index]);
    }
    for (const Node& constant : read_initializers(file_)) {
      allow_for(constant);
      ids_[constant.name] = graph_.add(constant);
    }
    for (const OnnxNode& node : read_nodes(file_)) {
      add_node(node);
    }
    for (const TensorSpec& output : file_.outputs) {
      add_output(output);
    }
    graph_.tidy();
    require_no_loose_integers();
    return std::move(graph_);
  }

 private:
  NodeId find(const std::string& name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) {
      throw Error("model.invalid",
                  fmt::format("{} uses '{}' before anything makes it", quoted(file_.path), name),
                  "export it again");
    }
    return found->second;
  }

  void allow_for(const Node& stored) {
    source_.folding_allowance += kFoldedPerStoredElement * stored.shape.elements();
  }

  void require_floating(const TensorSpec& spec) const {
    if (!is_floating(spec.type)) {
      throw refusal(file_, fmt::format("{} tensors such as '{}'", to_string(spec.type), spec.name));
    }
  }

  void require_no_loose_integers() const {
    for (const Node& node : graph_.nodes) {
      if (node.as<Quantize>() && node.as<Quantize>()->pending_zero_point) {
        throw refusal(file_, fmt::format("operators on the integers of '{}'", node.name));
      }
    }
  }

  void add_input(const TensorSpec& spec, const Shape& shape) {
    require_floating(spec);
    const OnnxNode node{.name = spec.name, .type = "input"};
    ids_[spec.name] = Call(source_, node, {}, graph_).add(Input{}, {}, shape);
    graph_.inputs.push_back(ids_[spec.name]);
  }

  void add_node(const OnnxNode& node) {
    for (const auto& [name, attribute] : node.attributes) {
      if (const Node* stored = std::get_if<Node>(&attribute)) {
        allow_for(*stored);
      }
    }
    std::vector<NodeId> inputs;
    inputs.reserve(node.inputs.size());
    for (const std::string& name : node.inputs) {
      inputs.push_back(name.empty() ? Call::kAbsent : find(name));
    }
    Call call(source_, node, std::move(inputs), graph_);
    call.require(!node.outputs.empty(), "an output");
    const Results results = table_.at(node.type)(call);
    call.require(results.size() == node.outputs.size(), fmt::format("{} outputs", results.size()));
    for (std::size_t index = 0; index < results.size(); ++index) {
      ids_[node.outputs[index]] = results[index];
    }
  }

  void add_output(const TensorSpec& spec) {
    graph_.outputs.push_back(find(spec.name));
    graph_.output_types.push_back(spec.type);
    // Stored as Int8, it would be taken for a quantised tensor.
    if (!graph_[graph_.outputs.back()].integer_bound || spec.type == DataType::Int8) {
      require_floating(spec);
    }
    const Shape& shape = graph_[graph_.outputs.back()].shape;
    if (shape.rank() == 0 || shape[0] != 1 || shape.elements() == 0) {
      throw refusal(file_, fmt::format("outputs without a batch axis, such as '{}'", spec.name));
    }
    // Part of the batch has then gone into another axis.
    const bool is_fixed = spec.shape.rank() > 0 && std::ranges::min(spec.shape) > 0;
    if (source_.batch > 1 && is_fixed && with_extent(spec.shape, 0, 1) != shape) {
      throw refusal(file_,
                    fmt::format("a way to take one item out of the batch of '{}'", spec.name));
    }
  }

  const OnnxFile& file_;
  Call::Source source_;
  OperatorTable table_ = all_operators();
  Graph graph_;
  std::unordered_map<std::string, NodeId> ids_;
};

}  // namespace

Graph import_graph(const OnnxFile& file, std::span<const Shape> input_shapes) {
  return Importer(file).run(input_shapes);
}

}  // namespace zerohop::native
