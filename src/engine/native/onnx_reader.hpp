#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "engine/native/graph.hpp"
#include "engine/onnx_file.hpp"

// An ONNX graph as plain data, which keeps protobuf out of the rest of the compiler.

namespace zerohop::native {

/// Text, or a Constant node for a number, a list or a tensor.
using Attribute = std::variant<std::string, Node>;

struct OnnxNode {
  std::string name;
  /// With its domain in front, unless that is the standard one.
  std::string type;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::map<std::string, Attribute> attributes;
};

/// The version of the standard operators that the file uses.
int read_opset(const OnnxFile& file);
/// The `type` of each node, which costs far less than reading the nodes.
std::vector<std::string> read_node_types(const OnnxFile& file);
/// Those that an output needs, each after its inputs.
std::vector<OnnxNode> read_nodes(const OnnxFile& file);
/// Constant nodes, named as in the file.
std::vector<Node> read_initializers(const OnnxFile& file);

}  // namespace zerohop::native
