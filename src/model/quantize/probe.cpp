#include "model/quantize/probe.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/cpu_device.hpp"
#include "engine/onnxruntime/session.hpp"

namespace zerohop::quantize {

void run_frames(const std::shared_ptr<const OnnxFile>& network, const Frames& frames,
                std::span<const int> which, const BatchVisitor& visit) {
  ort::Session session(network, {.threads = available_cores()});
  Shape shape = frames.shape();
  shape[0] = std::max<std::int64_t>(network->inputs[0].shape[0], 1);
  const std::array batch{Tensor::allocate(network->inputs[0].type, shape)};
  while (!which.empty()) {
    const int count = static_cast<int>(std::min(shape[0], std::ssize(which)));
    for (int item = 0; item < shape[0]; ++item) {
      frames.read(which[item % count], batch[0], item);
    }
    visit(session.evaluate(batch), count);
    which = which.subspan(count);
  }
}

std::shared_ptr<const OnnxFile> exposing(rewrite::Draft draft,
                                         const std::vector<std::string>& tensors) {
  draft.graph().clear_output();
  for (const std::string& tensor : tensors) {
    *draft.graph().add_output() = rewrite::make_port(tensor, onnx::TensorProto::FLOAT);
  }
  return std::move(draft).finish();
}

std::map<std::string, rewrite::Integers> measure_shapes(rewrite::Draft draft, const Frames& frames,
                                                        const std::vector<std::string>& tensors) {
  draft.graph().clear_output();
  for (const std::string& tensor : tensors) {
    const std::string shape = draft.new_name(tensor + "_shape");
    *draft.graph().add_node() = rewrite::make_node("Shape", {tensor}, shape);
    *draft.graph().add_output() = rewrite::make_port(shape, onnx::TensorProto::INT64);
  }
  std::map<std::string, rewrite::Integers> shapes;
  run_frames(std::move(draft).finish(), frames, std::array{0},
             [&](std::span<const Tensor> outputs, int /*count*/) {
               for (std::size_t index = 0; index < outputs.size(); ++index) {
                 const auto* const first = outputs[index].data<std::int64_t>();
                 shapes[tensors[index]].assign(first, first + outputs[index].shape().elements());
               }
             });
  return shapes;
}

}  // namespace zerohop::quantize
