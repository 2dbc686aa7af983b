#include "model/resize/constants.hpp"

#include <algorithm>

#include "engine/onnxruntime/session.hpp"

namespace zerohop::resize {

bool Constants::holds(const std::string& name) const {
  return known(name) != nullptr || recipes_.contains(name);
}

void Constants::add(const onnx::NodeProto& node) {
  const Recipe recipe{&node, type_made_by(node)};
  for (const std::string& output : node.output()) {
    recipes_.emplace(output, recipe);
  }
  if (std::ranges::any_of(node.input(), [this](const auto& name) { return is_measured(name); })) {
    measured_.insert(node.output().begin(), node.output().end());
  }
  // An optional tensor that is left out has this name.
  recipes_.erase("");
  measured_.erase("");
}

void Constants::add_measured(const std::string& name, const rewrite::Integers& extents) {
  values_[name] = rewrite::list_tensor(extents);
  measured_.insert(name);
}

const onnx::TensorProto& Constants::value(const std::string& name) {
  const onnx::TensorProto* const tensor = known(name);
  return tensor != nullptr ? *tensor : values_[name] = evaluate(name);
}

rewrite::Integers Constants::extents(const std::string& name) {
  static const std::set<std::string> same_shape{"Cast", "DequantizeLinear", "Identity",
                                                "QuantizeLinear"};
  std::string source = name;
  while (known(source) == nullptr) {
    const onnx::NodeProto& node = *recipes_.at(source).node;
    if (!same_shape.contains(rewrite::type_of(node)) || !holds(rewrite::input_of(node, 0))) {
      break;
    }
    source = node.input(0);
  }
  return rewrite::extents_of(value(source));
}

const onnx::TensorProto* Constants::known(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? &found->second : draft_.stored(name);
}

int Constants::type_of(const std::string& name) const {
  if (const onnx::TensorProto* const tensor = known(name)) {
    return tensor->data_type();
  }
  return recipes_.contains(name) ? recipes_.at(name).type : onnx::TensorProto::FLOAT;
}

/// ONNX Runtime must be told the type of what it is asked for, and refuses a wrong one.
int Constants::type_made_by(const onnx::NodeProto& node) const {
  const std::string type = rewrite::type_of(node);
  if (type == "Cast") {
    return static_cast<int>(rewrite::integer_attribute(node, "to", 0));
  }
  if (type == "Shape" || type == "Size") {
    return onnx::TensorProto::INT64;
  }
  if (type == "ConstantOfShape") {
    const onnx::AttributeProto* const value = rewrite::find_attribute(node, "value");
    return value != nullptr ? value->t().data_type() : onnx::TensorProto::FLOAT;
  }
  const bool follows_second = type == "Where" || type == "CastLike" || type == "DequantizeLinear";
  return type_of(rewrite::input_of(node, follows_second ? 1 : 0));
}

onnx::TensorProto Constants::evaluate(const std::string& name) const {
  onnx::ModelProto model;
  model.set_ir_version(draft_.model().ir_version());
  *model.mutable_opset_import() = draft_.model().opset_import();
  onnx::GraphProto& graph = *model.mutable_graph();
  *graph.add_output() = rewrite::make_port(name, type_of(name));

  // ONNX Runtime puts the nodes in order itself.
  std::set<std::string> added{""};
  for (std::vector<std::string> needed{name}; !needed.empty();) {
    const std::string next = needed.back();
    needed.pop_back();
    if (!added.insert(next).second) {
      continue;
    }
    if (recipes_.contains(next)) {
      const onnx::NodeProto& node = *graph.add_node() = *recipes_.at(next).node;
      added.insert(node.output().begin(), node.output().end());
      needed.insert(needed.end(), node.input().begin(), node.input().end());
    } else {
      (*graph.add_initializer() = *known(next)).set_name(next);
    }
  }
  ort::Session session(draft_.source().rewritten(std::move(model)), {});
  return rewrite::to_proto(session.evaluate({}).front());
}

}  // namespace zerohop::resize
