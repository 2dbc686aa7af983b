#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/resize/axis.hpp"
#include "model/resize/constants.hpp"

namespace zerohop::resize {

using rewrite::Integers;

/// What is known so far of a network that is being resized.
struct Trace {
  Size exported;
  Size wanted;
  rewrite::Draft& draft;
  Constants constants{draft};
  /// Of each tensor that depends on the pixels.
  std::map<std::string, Axes> axes;
  /// The tensors whose values number cells, and so mean something else at another size.
  std::set<std::string> positions;
};

/// A node that reads such a tensor: what its operator's rule looks at and changes. Whatever is
/// missing or out of range is refused, as model.fixed_size.
class Step {
 public:
  Step(Trace& trace, onnx::NodeProto& node) : trace_(trace), node_(node) {}

  onnx::NodeProto& node() { return node_; }
  Size exported() const { return trace_.exported; }
  Size wanted() const { return trace_.wanted; }

  /// `fault` follows the node's name in the message.
  [[noreturn]] void refuse(std::string_view fault) const;
  void require(bool holds, std::string_view fault = "has a form that cannot be resized") const {
    if (!holds) {
      refuse(fault);
    }
  }
  template <class Value>
  Value present(std::optional<Value> value) const {
    if (!value) {
      refuse("has a constant of an unexpected type or size");
    }
    return std::move(*value);
  }

  bool has_input(int index) const { return !rewrite::input_of(node_, index).empty(); }
  bool is_constant(int index) const;
  /// A constant's are all fixed.
  Axes axes(int index);
  const onnx::TensorProto& constant(int index);
  /// An input that holds extents or positions. It keeps these values unless it is replaced.
  Integers integers(int index);
  /// A list that was an attribute in early opsets, and is an input in later ones.
  Integers list(const std::string& attribute, int index);
  void replace(int index, onnx::TensorProto tensor);
  void replace_list(const std::string& attribute, int index, const Integers& values);

  void holds_positions(int output) { trace_.positions.insert(node_.output(output)); }

  /// Counts a negative axis from the end.
  int axis(std::int64_t axis, std::size_t rank) const;
  /// Rows or columns after every `factor` of them have become one.
  Axis coarser(const Axis& side, std::int64_t factor) const;

 private:
  Trace& trace_;
  onnx::NodeProto& node_;
};

/// A rule gives the axes of a node's outputs, and rewrites the constants that depend on the size.
using Results = std::vector<Axes>;
using Rules = std::map<std::string, Results (*)(Step&)>;

/// Of the operators that do arithmetic, that rearrange elements, and that pick the best.
Rules layer_rules();
Rules shape_rules();
Rules ranking_rules();

/// Where this constant input runs along the cells of `partner`, with which it lines up from the
/// last axis, writes it anew for the wanted size. It must hold each cell's position or stride.
void rewrite_cell_table(Step& step, int input, const Axes& partner);

}  // namespace zerohop::resize
