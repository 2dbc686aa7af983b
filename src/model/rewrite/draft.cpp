#include "model/rewrite/draft.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "engine/node_order.hpp"

namespace zerohop::rewrite {
namespace {

/// From this version on, an initialiser need not be an input too.
constexpr std::int64_t kLeastIrVersion = 4;

template <class List, class Predicate>
void remove_where(List& list, const Predicate& is_unwanted) {
  list.erase(std::remove_if(list.begin(), list.end(), is_unwanted), list.end());
}

/// Empty for other nodes, and for strings and sparse tensors.
std::optional<onnx::TensorProto> value_of(const onnx::NodeProto& node) {
  if (type_of(node) != "Constant" || node.attribute_size() != 1 || node.output_size() != 1) {
    return std::nullopt;
  }
  const onnx::AttributeProto& value = node.attribute(0);
  if (value.name() == "value") {
    return value.t();
  }
  if (value.name() == "value_ints") {
    return list_tensor({value.ints().begin(), value.ints().end()});
  }
  if (value.name() == "value_int") {
    onnx::TensorProto scalar = list_tensor({value.i()});
    scalar.clear_dims();
    return scalar;
  }
  if (value.name() == "value_floats") {
    return real_tensor(value.floats(), {value.floats_size()});
  }
  if (value.name() == "value_float") {
    return real_tensor(std::array{value.f()}, {});
  }
  return std::nullopt;
}

}  // namespace

bool has_subgraphs(const OnnxFile& file) {
  return std::ranges::any_of(file.model().graph().node(), [](const onnx::NodeProto& node) {
    return std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g);
  });
}

Draft::Draft(const OnnxFile& source) : source_(&source), model_(source.whole_model()) {
  model_.set_ir_version(std::max(model_.ir_version(), kLeastIrVersion));
  for (onnx::NodeProto& node : *graph().mutable_node()) {
    if (std::optional<onnx::TensorProto> value = value_of(node)) {
      value->set_name(node.output(0));
      *graph().add_initializer() = std::move(*value);
      node.clear_output();
    }
    names_.insert(node.name());
    names_.insert(node.output().begin(), node.output().end());
  }
  for (int index = 0; index < graph().initializer_size(); ++index) {
    stored_[graph().initializer(index).name()] = index;
    names_.insert(graph().initializer(index).name());
  }
  // An optional input that is left out has this name.
  stored_.erase("");
  remove_where(*graph().mutable_input(),
               [this](const auto& input) { return stored_.contains(input.name()); });
  for (const onnx::ValueInfoProto& input : graph().input()) {
    names_.insert(input.name());
  }
  keep_needed_nodes_in_order();
}

std::int64_t Draft::opset() const {
  for (const onnx::OperatorSetIdProto& set : model_.opset_import()) {
    if (set.domain().empty() || set.domain() == "ai.onnx") {
      return set.version();
    }
  }
  return 0;
}

const onnx::TensorProto* Draft::stored(const std::string& name) const {
  const auto found = stored_.find(name);
  return found == stored_.end() ? nullptr : &graph().initializer(found->second);
}

std::string Draft::new_name(const std::string& wish) {
  std::string name = wish;
  for (int number = 2; !names_.insert(name).second; ++number) {
    name = fmt::format("{}_{}", wish, number);
  }
  return name;
}

std::string Draft::store(const std::string& wish, onnx::TensorProto tensor) {
  std::string name = new_name(wish);
  tensor.set_name(name);
  stored_[name] = graph().initializer_size();
  *graph().add_initializer() = std::move(tensor);
  return name;
}

std::shared_ptr<const OnnxFile> Draft::finish() && {
  keep_needed_nodes_in_order();
  std::set<std::string> used;
  for (const onnx::NodeProto& node : graph().node()) {
    used.insert(node.input().begin(), node.input().end());
  }
  for (const onnx::ValueInfoProto& output : graph().output()) {
    used.insert(output.name());
  }
  const auto is_unused = [&used](const auto& tensor) { return !used.contains(tensor.name()); };
  remove_where(*graph().mutable_initializer(), is_unused);
  remove_where(*graph().mutable_value_info(), is_unused);
  return source_->rewritten(std::move(model_));
}

void Draft::keep_needed_nodes_in_order() {
  const std::vector<int> order = needed_nodes_in_order(graph(), source_->path);
  auto nodes = std::move(*graph().mutable_node());
  graph().clear_node();
  for (const int index : order) {
    *graph().add_node() = std::move(nodes[index]);
  }
}

}  // namespace zerohop::rewrite
