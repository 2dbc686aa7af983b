#include "engine/network.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/device_context.hpp"
#include "core/files.hpp"
#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "engine/native/native_network.hpp"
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

OpenedNetwork open_native(Queue& queue, const NetworkRequest& request) {
  const auto plan = std::make_shared<const native::Plan>(
      native::compile(*request.file, request.input_shapes, request.batch));
  auto network =
      make_on<native::NativeNetwork>(queue, {plan, request.file->hash, request.cache_folder});
  std::string detail = network->detail();
  return {std::move(network), Backend::Native, std::move(detail)};
}

OpenedNetwork open_cuda_provider(Queue& queue, const NetworkRequest& request) {
  return ort::open_direct(queue, request, ort::Provider::Cuda);
}

/// Only a lack is passed over. A bad file or a full GPU would stop the next back end too.
OpenedNetwork open_best_on_gpu(Queue& queue, const NetworkRequest& request) {
  std::string reasons;
  const auto explained = [&reasons](OpenedNetwork opened) {
    opened.detail += reasons;
    return opened;
  };
  for (const auto open : {open_native, open_cuda_provider}) {
    try {
      return explained(open(queue, request));
    } catch (const Error& error) {
      if (error.code() != "model.operator" && error.code() != "resource.provider") {
        throw;
      }
      reasons += "; " + error.cause();
    }
  }
  return explained(ort::open_staged(queue, request));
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
      return open_cuda_provider(queue, request);
    case Backend::TensorRt:
      return ort::open_direct(queue, request, ort::Provider::TensorRt);
    case Backend::Native:
      return open_native(queue, request);
    case Backend::Auto:
      break;
  }
  return open_best_on_gpu(queue, request);
}

}  // namespace zerohop
