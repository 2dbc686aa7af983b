#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "zerohop/node.hpp"

namespace zerohop::nodes {

/// What the nodes that turn one tensor into another share: which they read, and what they give.
class TensorStep {
 public:
  /// Either name may be empty, as zerohop/tensor_nodes.hpp describes.
  TensorStep(std::string tensor, std::string output);

  /// These two do the work of Node::fit, in this order.
  const TensorSpec& choose_input(std::span<const TensorSpec> arriving);
  void complete(Contract& contract, DataType type, const Shape& shape);

  /// Throws if the sample lacks what was promised.
  Tensor input_of(const Sample& sample) const;
  /// Gives the sample a result that is not filled yet.
  Tensor add_output(Sample& sample, const Shape& shape, NodeContext& context) const;

 private:
  TensorSpec input_;
  TensorSpec output_;
};

/// A dense tensor in memory from NodeContext::acquire.
Tensor acquire_tensor(NodeContext& context, DataType type, const Shape& shape, int pool = 0);

/// Gives the sample a tensor that is not filled yet, from a pool that only it draws on.
template <class T>
T* give_tensor(Sample& sample, const TensorSpec& spec, NodeContext& context, int pool) {
  const Tensor tensor = acquire_tensor(context, spec.type, spec.shape, pool);
  sample.set_tensor(spec.name, tensor);
  return tensor.data<T>();
}

/// For Node::fit: adds a tensor to those that the node needs, and returns its shape as it arrives.
/// Throws unless one of that name and type does, which may have the wanted shape.
Shape need_tensor(Contract& contract, std::span<const TensorSpec> arriving,
                  const TensorSpec& wanted);
/// The same check on a sample, for extents that were still dynamic then.
const Tensor& tensor_like(const Sample& sample, const TensorSpec& wanted);

/// `axis`, counted from the first. Throws if the tensor has no such axis.
int resolve_axis(const TensorSpec& tensor, int axis);

/// Each throws unless the type is one of `allowed`.
void require_input_type(const TensorSpec& tensor, std::initializer_list<DataType> allowed);
void require_output_type(DataType type, std::initializer_list<DataType> allowed);

}  // namespace zerohop::nodes
