#pragma once

#include <memory>
#include <span>

#include "abi.h"
#include "zerohop/tensor.hpp"

// Who owns which tensor.

namespace zerohop::oaax {

/// A host's request, whose data is used where it lies.
class Request {
 public:
  /// Throws a Refusal unless it is sound, and has just these inputs by name and type.
  Request(OaaxTensors* given, std::span<const TensorSpec> inputs);

  const Tensors& tensors() const { return tensors_; }
  /// From now on it is freed once this object and its tensors have gone. Until then, never.
  void take_over() { owner_->is_ours = true; }

 private:
  struct Owner {
    OaaxTensors* given = nullptr;
    bool is_ours = false;

    ~Owner();
  };

  Tensor borrow(const OaaxTensor& tensor, DataType type) const;

  std::shared_ptr<Owner> owner_ = std::make_shared<Owner>();
  Tensors tensors_;
};

/// A copy that the host frees, in the order of `outputs`.
OaaxTensors* copy_for_host(int id, const Tensors& tensors, std::span<const TensorSpec> outputs);

}  // namespace zerohop::oaax
