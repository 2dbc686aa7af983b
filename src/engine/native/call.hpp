#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/native/graph.hpp"
#include "engine/native/onnx_reader.hpp"
#include "zerohop/error.hpp"

namespace zerohop::native {

using Integers = std::vector<std::int64_t>;

inline Integers extents_of(const Shape& shape) {
  return {shape.begin(), shape.end()};
}

/// One ONNX node on its way into a graph: what an operator's import function reads and adds to.
/// Whatever is missing or out of range is refused, as model.operator.
class Call {
 public:
  static constexpr NodeId kAbsent = -1;

  struct Source {
    const OnnxFile& file;
    int opset;
    /// The batch that the file's constants were written for.
    std::int64_t batch;
    /// How many more elements of constants may be worked out.
    std::int64_t folding_allowance;
  };

  Call(Source& source, const OnnxNode& node, std::vector<NodeId> inputs, Graph& graph);

  int opset() const { return source_.opset; }
  std::int64_t file_batch() const { return source_.batch; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }
  const Graph& graph() const { return graph_; }

  /// `need` completes "the native engine needs ...".
  void require(bool holds, std::string_view need) const {
    if (!holds) {
      throw refusal(need);
    }
  }

  bool has_input(int index) const;
  NodeId input(int index) const;
  Shape shape(int index) const { return shape_of(input(index)); }
  Shape shape_of(NodeId id) const { return graph_[id].shape; }
  /// That of the first input, which must be [1, channels, height, width].
  Shape image_shape() const;
  bool is_constant(int index) const { return graph_[input(index)].as<Constant>() != nullptr; }
  /// An input whose value must be known at load.
  Constant constant(int index) const;
  Integers integers(int index) const;
  double scalar(int index) const;

  /// Null if there is no such number, list or tensor.
  const Node* attribute(const std::string& name) const;
  double real(const std::string& name, double fallback) const;
  std::int64_t integer(const std::string& name, std::int64_t fallback) const;
  Integers integers(const std::string& name, const Integers& fallback) const;
  std::string text(const std::string& name, const std::string& fallback) const;
  /// A list that was an attribute in early opsets, and is an input in later ones.
  Integers list(const std::string& name, int index, const Integers& fallback) const;

  /// Counts a negative axis from the end.
  int axis(std::int64_t axis, int rank) const;
  /// The same for an axis of the first input along which the operator mixes elements, and which so
  /// must not be the file's batch.
  int mixed_axis(std::int64_t axis) const;
  Shape to_shape(const Integers& extents) const;
  Shape broadcast_shape(const Shape& a, const Shape& b) const;

  NodeId add(Operation operation, std::vector<NodeId> inputs, const Shape& shape);
  /// Comes before work on so many elements of constants.
  void spend(double elements);

  /// A constant that the file repeats for each item of its batch, cut to one item. `rank` is that
  /// of the tensors that it meets. Any other node is left as it is.
  NodeId for_one_item(NodeId id, int rank);

  // Short forms of `add`, which work out the shape or check it.
  NodeId number(double value, bool is_integer = false);
  NodeId filled(const Shape& shape, double value);
  NodeId apply(Function function, std::vector<NodeId> operands);
  NodeId reshape(NodeId source, const Shape& shape);
  NodeId expand(NodeId source, const Shape& shape);
  NodeId transpose(NodeId source, const Transpose& transpose);
  NodeId slice(NodeId source, const Slice& slice, std::int64_t count);
  /// The places along an axis that a tensor of indices names, as one list.
  NodeId gather(NodeId source, int axis, NodeId indices);

 private:
  Error refusal(std::string_view need) const;

  Source& source_;
  const OnnxNode& node_;
  std::vector<NodeId> inputs_;
  Graph& graph_;
};

}  // namespace zerohop::native
