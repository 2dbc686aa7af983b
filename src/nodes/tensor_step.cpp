#include "nodes/tensor_step.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "core/options.hpp"
#include "nodes/required.hpp"

namespace zerohop::nodes {
namespace {

template <class Items>
std::string listed(const Items& items, std::string_view separator) {
  std::string text;
  for (const auto& item : items) {
    text += text.empty() ? "" : separator;
    text += to_string(item);
  }
  return text.empty() ? "none" : text;
}

Error unlike(const TensorSpec& seen, const TensorSpec& wanted) {
  return Error("misconfig.tensor",
               fmt::format("it needs {}, and gets {}", to_string(wanted), to_string(seen)),
               "give it a tensor of that name, type and shape")
      .with_values(to_string(seen), to_string(wanted));
}

}  // namespace

TensorStep::TensorStep(std::string tensor, std::string output)
    : input_{std::move(tensor)}, output_{std::move(output)} {}

const TensorSpec& TensorStep::choose_input(std::span<const TensorSpec> arriving) {
  const std::string& name = input_.name;
  const auto found = name.empty() && arriving.size() == 1
                         ? arriving.begin()
                         : std::ranges::find(arriving, name, &TensorSpec::name);
  if (found == arriving.end()) {
    const std::string wanted = name.empty() ? "one tensor" : fmt::format("the tensor '{}'", name);
    const std::string seen = listed(arriving, "; ");
    throw Error("misconfig.tensor", fmt::format("it needs {}, and gets {}", wanted, seen),
                arriving.empty() ? "put a node that gives a tensor before it"
                                 : "name one of these as its tensor")
        .with_values(seen, wanted);
  }
  input_ = *found;
  return input_;
}

void TensorStep::complete(Contract& contract, DataType type, const Shape& shape) {
  output_ = {output_.name.empty() ? input_.name : output_.name, type, shape};
  contract.needs_tensors = {input_.name};
  contract.gives_tensors = {output_};
}

Tensor TensorStep::input_of(const Sample& sample) const {
  const Tensor& tensor = sample.tensor(input_.name);
  if (!tensor || !tensor.fits(input_) || !tensor.is_dense()) {
    const std::string expected = to_string(input_);
    throw broken_promise(sample, ("dense tensor " + expected).c_str())
        .with_values(tensor ? to_string({input_.name, tensor.type(), tensor.shape()}) : "none",
                     expected);
  }
  return tensor;
}

Tensor TensorStep::add_output(Sample& sample, const Shape& shape, NodeContext& context) const {
  Tensor tensor = acquire_tensor(context, output_.type, shape);
  sample.set_tensor(output_.name, tensor);
  return tensor;
}

Tensor acquire_tensor(NodeContext& context, DataType type, const Shape& shape, int pool) {
  return {context.acquire(shape.elements() * size_of(type), pool), type, shape};
}

Shape need_tensor(Contract& contract, std::span<const TensorSpec> arriving,
                  const TensorSpec& wanted) {
  const TensorSpec found = TensorStep(wanted.name, "").choose_input(arriving);
  const auto may_be_equal = [](std::int64_t one, std::int64_t other) {
    return one == other || one == Shape::kDynamic || other == Shape::kDynamic;
  };
  if (found.name != wanted.name || found.type != wanted.type ||
      !std::ranges::equal(found.shape, wanted.shape, may_be_equal)) {
    throw unlike(found, wanted);
  }
  contract.needs_tensors.push_back(found.name);
  return found.shape;
}

const Tensor& tensor_like(const Sample& sample, const TensorSpec& wanted) {
  const Tensor& tensor = sample.tensor(wanted.name);
  if (!tensor.fits(wanted)) {
    throw unlike({wanted.name, tensor.type(), tensor.shape()}, wanted);
  }
  // Kernels count elements in an int.
  require_within<std::int64_t>("a tensor's number of elements", tensor.shape().elements(), 0,
                               std::numeric_limits<int>::max() - 1);
  return tensor;
}

int resolve_axis(const TensorSpec& tensor, int axis) {
  const int rank = tensor.shape.rank();
  if (axis < -rank || axis >= rank) {
    throw Error("misconfig.tensor", fmt::format("{} has no axis {}", to_string(tensor), axis),
                "count its axes from 0, or back from -1")
        .with_values(fmt::format("axis {}", axis), fmt::format("one of {} axes", rank));
  }
  return axis < 0 ? axis + rank : axis;
}

void require_input_type(const TensorSpec& tensor, std::initializer_list<DataType> allowed) {
  if (std::ranges::count(allowed, tensor.type) == 0) {
    const std::string expected = listed(allowed, " or ");
    throw Error("misconfig.tensor",
                fmt::format("it needs {}, and gets {}", expected, to_string(tensor)),
                "put a Cast before it")
        .with_values(std::string(to_string(tensor.type)), expected);
  }
}

void require_output_type(DataType type, std::initializer_list<DataType> allowed) {
  if (std::ranges::count(allowed, type) == 0) {
    const std::string expected = listed(allowed, " or ");
    throw Error("misconfig.option", fmt::format("it cannot give {}", to_string(type)),
                "use " + expected)
        .with_values(std::string(to_string(type)), expected);
  }
}

}  // namespace zerohop::nodes
