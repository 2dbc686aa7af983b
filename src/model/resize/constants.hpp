#pragma once

#include <map>
#include <set>
#include <string>

#include "model/rewrite/draft.hpp"

namespace zerohop::resize {

/// The tensors that do not depend on the pixels, as they are at the exported size. Those that nodes
/// make are worked out by ONNX Runtime when asked for, so simplified or not, exports look the same.
class Constants {
 public:
  explicit Constants(const rewrite::Draft& draft) : draft_(draft) {}

  bool holds(const std::string& name) const;
  /// Whether it comes from a Shape node, and so might change with the size.
  bool is_measured(const std::string& name) const { return measured_.contains(name); }

  /// The node's inputs are all held, and it stays where it is.
  void add(const onnx::NodeProto& node);
  void add_measured(const std::string& name, const rewrite::Integers& extents);

  /// Of a tensor that it holds. The second leaves quantised weights packed.
  const onnx::TensorProto& value(const std::string& name);
  rewrite::Integers extents(const std::string& name);

 private:
  struct Recipe {
    const onnx::NodeProto* node;
    /// Of its outputs, as TensorProto numbers them.
    int type;
  };

  const onnx::TensorProto* known(const std::string& name) const;
  int type_of(const std::string& name) const;
  int type_made_by(const onnx::NodeProto& node) const;
  onnx::TensorProto evaluate(const std::string& name) const;

  const rewrite::Draft& draft_;
  std::map<std::string, Recipe> recipes_;
  std::map<std::string, onnx::TensorProto> values_;
  std::set<std::string> measured_;
};

}  // namespace zerohop::resize
