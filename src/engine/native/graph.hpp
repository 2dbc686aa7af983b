#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "engine/native/coding.hpp"
#include "engine/native/layout.hpp"
#include "engine/native/operations.hpp"

namespace zerohop::native {

struct Input {};

/// Row-major elements. Doubles hold weights and the integers of shape arithmetic alike.
struct Constant {
  explicit Constant(std::vector<double> values, bool whole = false)
      : elements(std::make_shared<const std::vector<double>>(std::move(values))), integer(whole) {}
  Constant(std::vector<double> values, std::optional<DataType> stored);

  std::shared_ptr<const std::vector<double>> elements;
  bool integer;
  /// Known for one that the file stores or casts.
  std::optional<DataType> type;
};

/// Rounds to the nearest value that the coding has, as QuantizeLinear and DequantizeLinear do
/// together.
struct Quantize {
  Coding coding;
  /// Set for a QuantizeLinear alone, whose integers nothing but its DequantizeLinear may read.
  std::optional<double> pending_zero_point;
};

// These move no element, except that Concat and Reshape sometimes must.
struct Reshape {};
struct Expand {};
struct Transpose {
  std::vector<int> order;
};
struct Slice {
  int axis = 0;
  std::int64_t start = 0;
  std::int64_t step = 1;
};
struct Concat {
  int axis = 0;
};
/// Surrounds its input with zeros, so many before it along each axis.
struct Pad {
  Shape before;
};

using Operation =
    ComputationOr<Input, Constant, Quantize, Reshape, Expand, Transpose, Slice, Concat, Pad>;
using NodeId = int;

/// An operation and its one result.
struct Node {
  std::string name;
  Operation operation;
  std::vector<NodeId> inputs;
  Shape shape;
  /// Set if it makes integers or truth values while the network runs: how large they can be.
  std::optional<double> integer_bound;

  /// Null unless the operation is of this kind.
  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&operation);
  }
  bool applies(Function function) const {
    return as<Elementwise>() != nullptr && as<Elementwise>()->function == function;
  }
};

/// A network for one item, with every shape known.
struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> inputs;
  std::vector<NodeId> outputs;
  /// As the file declares them.
  std::vector<DataType> output_types;

  const Node& operator[](NodeId id) const { return nodes[id]; }
  Node& operator[](NodeId id) { return nodes[id]; }
  int size() const { return static_cast<int>(nodes.size()); }
  /// The elements of a Constant.
  const std::vector<double>& elements(NodeId id) const {
    return *std::get<Constant>(nodes[id].operation).elements;
  }

  bool holds_integers(NodeId id) const;

  /// Adds the node, or its value if that can be worked out now.
  NodeId add(Node node);
  /// Drops the nodes that no output needs and Reshapes that do nothing, and puts each node after
  /// its inputs. Ids change.
  void tidy();
  /// How often each node is an input of another, or an output.
  std::vector<int> count_uses() const;
};

/// Exchanges the last two of so many axes.
Transpose matrix_transpose(int rank);

/// The result of a node that only looks at its input in another way; else nothing.
std::optional<Layout> view_through(const Node& node, const Layout& input);

}  // namespace zerohop::native
