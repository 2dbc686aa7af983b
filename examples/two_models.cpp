// Gives each of some networks three requests of zeros, and takes the responses as they come.

#include <cstring>
#include <iostream>
#include <vector>

#include <zerohop/zerohop.hpp>

namespace {

constexpr int kRequests = 3;

zerohop::Tensors zeros_for(const zerohop::Model& model) {
  zerohop::Tensors inputs;
  for (const zerohop::TensorSpec& spec : model.input_specs()) {
    const zerohop::Tensor tensor = zerohop::Tensor::allocate(spec.type, spec.shape);
    std::memset(tensor.buffer().data(), 0, tensor.buffer().size());
    inputs[spec.name] = tensor;
  }
  return inputs;
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) {
    std::cerr << "usage: two_models ONE.onnx OTHER.onnx\n";
    return 2;
  }
  const std::vector models{zerohop::Model(arguments[1]), zerohop::Model(arguments[2])};
  zerohop::Runtime runtime;
  for (const int model : runtime.load(models)) {
    for (int id = 0; id < kRequests; ++id) {
      runtime.enqueue(model, id, zeros_for(models[model]));
    }
  }

  for (int taken = 0; taken < 2 * kRequests; ++taken) {
    const zerohop::Response response = runtime.retrieve().response;
    std::cout << "model " << response.model << ", request " << response.id << ':';
    for (const auto& [name, tensor] : response.outputs) {
      std::cout << ' ' << name << ' ' << to_string(tensor.shape());
    }
    std::cout << (response.error ? response.error->what() : "") << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
