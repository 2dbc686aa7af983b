#pragma once

#include <string>
#include <vector>

#include "model/rewrite/draft.hpp"

// Finding a place in a network, and making it the network's start or end.

namespace zerohop::rewrite {

/// The draft's nodes of one type, in order.
std::vector<const onnx::NodeProto*> nodes_of_type(const Draft& draft, std::string_view type);

/// The nearest node of that type on the way back from `tensor` through first inputs, or null.
const onnx::NodeProto* back_to(const Draft& draft, std::string tensor, std::string_view type);

/// The initialiser that `tensor` is, perhaps by way of Identity nodes; or null.
const onnx::TensorProto* stored_behind(const Draft& draft, std::string tensor);

/// Adds a node, and gives its result's name.
std::string add_node(Draft& draft, const std::string& type, const std::vector<std::string>& inputs,
                     const std::string& wish);

/// Replaces all the draft's outputs.
void set_outputs(Draft& draft, const std::vector<TensorSpec>& outputs);

/// Puts a new input in the place of what the first convolution reads, and gives that node. There
/// must be one.
onnx::NodeProto& start_at_first_convolution(Draft& draft, TensorSpec input);

}  // namespace zerohop::rewrite
