#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/onnx_file.hpp"
#include "model/rewrite/protos.hpp"

namespace zerohop::rewrite {

/// Whether it has a branch or a loop, whose body a Draft does not look into.
bool has_subgraphs(const OnnxFile& file);

/// A copy of a network to edit. Each node comes after those that it reads, and whatever the file
/// stores, in a Constant node too, is an initialiser.
class Draft {
 public:
  /// `source` must outlive it. What is kept of it must have no subgraphs.
  explicit Draft(const OnnxFile& source);

  const OnnxFile& source() const { return *source_; }
  onnx::ModelProto& model() { return model_; }
  const onnx::ModelProto& model() const { return model_; }
  onnx::GraphProto& graph() { return *model_.mutable_graph(); }
  const onnx::GraphProto& graph() const { return model_.graph(); }
  /// The version of the standard operators.
  std::int64_t opset() const;

  /// The initialiser of that name, or null.
  const onnx::TensorProto* stored(const std::string& name) const;
  /// `wish`, or that with a number if a tensor or a node has it already.
  std::string new_name(const std::string& wish);
  /// Adds an initialiser, and gives its name.
  std::string store(const std::string& wish, onnx::TensorProto tensor);

  /// Drops what no output needs. Nodes may have been added in any order.
  std::shared_ptr<const OnnxFile> finish() &&;

 private:
  void keep_needed_nodes_in_order();

  const OnnxFile* source_;
  onnx::ModelProto model_;
  /// Places among the graph's initialisers.
  std::map<std::string, int> stored_;
  std::set<std::string> names_;
};

}  // namespace zerohop::rewrite
