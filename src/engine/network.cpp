#include "engine/network.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "core/device_context.hpp"
#include "core/files.hpp"
#include "core/invariant.hpp"
#include "engine/onnxruntime/networks.hpp"

namespace zerohop {
namespace {

bool accepts(const Shape& declared, const Shape& item) {
  const auto allows = [](std::int64_t fixed, std::int64_t extent) {
    return fixed == Shape::kDynamic || fixed == extent;
  };
  // A file that gives no rank takes any.
  return declared.rank() == 0 ||
         std::equal(declared.begin() + 1, declared.end(), item.begin() + 1, item.end(), allows);
}

void check_request(const NetworkRequest& request) {
  const OnnxFile& file = *request.file;
  ensure(request.batch >= 1, "a network was asked for an empty batch");
  if (request.input_shapes.size() != file.inputs.size()) {
    throw Error("misconfig.input_shape",
                fmt::format("{} has {} inputs, but was given {}", quoted(file.path),
                            file.inputs.size(), request.input_shapes.size()),
                "give it one tensor for each input");
  }
  for (std::size_t index = 0; index < file.inputs.size(); ++index) {
    const TensorSpec& input = file.inputs[index];
    const Shape& item = request.input_shapes[index];
    if (item.rank() == 0 || item[0] != 1 || std::ranges::min(item) < 1 ||
        !accepts(input.shape, item)) {
      throw Error("misconfig.input_shape",
                  fmt::format("input '{}' of {} has shape {}, but an item has shape {}", input.name,
                              quoted(file.path), to_string(input.shape), to_string(item)),
                  "use the size that it was exported at, or export it with a dynamic size");
    }
  }
}

OpenedNetwork open_on_cpu(Queue& queue, const NetworkRequest& request) {
  if (request.backend == Backend::Native || request.backend == Backend::TensorRt) {
    throw Error("misconfig.backend",
                fmt::format("the {} back end needs an NVIDIA GPU, but the device is the CPU",
                            to_string(request.backend)),
                "use --device cuda, or --backend onnxruntime");
  }
  return ort::open_direct(queue, request, ort::Provider::Cpu);
}

OpenedNetwork open_onnxruntime_for_gpu(Queue& queue, const NetworkRequest& request) {
  try {
    return ort::open_direct(queue, request, ort::Provider::Cuda);
  } catch (const Error& error) {
    if (error.code() != "resource.provider") {
      throw;
    }
    OpenedNetwork opened = ort::open_staged(queue, request);
    opened.detail += "; " + error.cause();
    return opened;
  }
}

}  // namespace

OpenedNetwork open_network(Queue& queue, const NetworkRequest& request) {
  check_request(request);
  const WarmUp building;
  if (queue.device().device().kind == DeviceKind::Cpu) {
    return open_on_cpu(queue, request);
  }
  switch (request.backend) {
    case Backend::OnnxRuntime:
      return ort::open_direct(queue, request, ort::Provider::Cuda);
    case Backend::TensorRt:
      return ort::open_direct(queue, request, ort::Provider::TensorRt);
    case Backend::Native:
      throw Error("misconfig.backend", "this build has no native engine", "use --backend auto");
    case Backend::Auto:
      break;
  }
  return open_onnxruntime_for_gpu(queue, request);
}

}  // namespace zerohop
