#include "engine/onnxruntime/unbatched.hpp"

#include <utility>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "engine/precision.hpp"
#include "zerohop/error.hpp"

namespace zerohop::ort {

void Unbatched::require_allowed(const OnnxFile& file, Backend backend, Precision precision,
                                std::string_view reason) {
  if (backend != Backend::Auto && backend != Backend::OnnxRuntime) {
    throw Error("misconfig.backend",
                fmt::format("the {} back end runs only batches of equal items, but {}",
                            to_string(backend), reason),
                "use --backend auto or onnxruntime");
  }
  require_precision(precision, own_precision(file),
                    fmt::format("only ONNX Runtime can run the network, since {}, and it", reason));
}

std::string Unbatched::describe(const OnnxFile& file, std::string_view reason) {
  return fmt::format("CPU provider, {}, unbatched on the host, since {}",
                     describe_precision(own_precision(file), file), reason);
}

Unbatched::Unbatched(std::shared_ptr<const OnnxFile> file)
    : session_(std::move(file), {.threads = available_cores()}) {}

std::vector<Tensor> Unbatched::run(Queue& queue, std::vector<Tensor>& inputs) {
  for (Tensor& input : inputs) {
    if (!input.buffer().host_readable()) {
      const Tensor copy = Tensor::allocate(input.type(), input.shape());
      queue.copy(input.buffer().slice(0, copy.buffer().size()), copy.buffer());
      // At once, so that no later failure can free the copy while the device writes it.
      queue.synchronize();
      input = copy;
    }
  }
  queue.synchronize();
  return session_.evaluate(inputs);
}

}  // namespace zerohop::ort
