// Runs any network of float32 tensors. Each input counts up from 1, and each output is printed.

#include <algorithm>
#include <iostream>
#include <numeric>
#include <span>

#include <zerohop/zerohop.hpp>

namespace {

std::span<float> elements_of(const zerohop::Tensor& tensor) {
  if (tensor.type() != zerohop::DataType::Float32) {
    throw std::runtime_error("this example handles only float32");
  }
  return {tensor.data<float>(), static_cast<std::size_t>(tensor.shape().elements())};
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) {
    std::cerr << "usage: raw_tensors MODEL.onnx\n";
    return 2;
  }
  const zerohop::Model model(arguments[1]);
  zerohop::Tensors inputs;
  for (zerohop::TensorSpec spec : model.input_specs()) {
    // A dynamic extent is negative, and ours to choose.
    for (int axis = 0; axis < spec.shape.rank(); ++axis) {
      spec.shape[axis] = std::max<std::int64_t>(spec.shape[axis], 1);
    }
    inputs[spec.name] = zerohop::Tensor::allocate(spec.type, spec.shape);
    const std::span<float> elements = elements_of(inputs[spec.name]);
    std::iota(elements.begin(), elements.end(), 1);
  }

  for (const auto& [name, tensor] : model.run(inputs)) {
    std::cout << name << ':';
    for (const float element : elements_of(tensor)) {
      std::cout << ' ' << element;
    }
    std::cout << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
