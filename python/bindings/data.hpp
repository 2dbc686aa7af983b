#pragma once

#include "fields.hpp"
#include "node_call.hpp"

namespace zerohop::python {

/// Anything that has `__dlpack__`: an array of NumPy, PyTorch or CuPy, or one of our own.
struct AnyArray {
  nb::object source;
};

/// Neither copies an element. An array that is no Image is taken for R, G and B, or for grey.
Lent<Tensor> tensor_from(nb::handle array);
Lent<Image> image_from(nb::handle array, PixelFormat format = PixelFormat::Rgb);
Tensors tensors_from(nb::handle mapping);
bool is_mapping(nb::handle object);

/// A network's inputs: arrays by name, or one array for a network that has one.
using GivenInputs = Given<std::variant<AnyArray, std::map<std::string, AnyArray>>>;
inline Tensors inputs_from(nb::handle given) {
  return is_mapping(given) ? tensors_from(given) : Tensors{{"input", tensor_from(given)}};
}

using LentTensors = std::map<std::string, Lent<Tensor>>;
LentTensors lent(const Tensors& tensors, const std::shared_ptr<NodeCall>& call = nullptr);

}  // namespace zerohop::python

// NOLINTBEGIN(readability-identifier-naming): nanobind's protocol
template <>
struct nanobind::detail::type_caster<zerohop::python::AnyArray> {
  NB_TYPE_CASTER(zerohop::python::AnyArray, const_name("zerohop.Array"))

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.source = borrow(source);
    return true;
  }
};
// NOLINTEND(readability-identifier-naming)
