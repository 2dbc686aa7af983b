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
                "give it one tensor for each input")
        .with_values(std::to_string(request.input_shapes.size()),
                     std::to_string(file.inputs.size()));
  }
  for (std::size_t index = 0; index < file.inputs.size(); ++index) {
    const TensorSpec& input = file.inputs[index];
    const Shape& item = request.input_shapes[index];
    if (item.rank() == 0 || item[0] != 1 || std::ranges::min(item) < 1 ||
        !accepts(input.shape, item)) {
      throw Error("misconfig.input_shape",
                  fmt::format("input '{}' of {} has shape {}, but an item has shape {}", input.name,
                              quoted(file.path), to_string(input.shape), to_string(item)),
                  "use the size that it was exported at, or export it with a dynamic size")
          .with_values(to_string(item), to_string(input.shape));
    }
  }
}

void require_cpu_backend(const NetworkRequest& request) {
  if (request.backend == Backend::Native || request.backend == Backend::TensorRt) {
    throw Error("misconfig.backend",
                fmt::format("the {} back end needs an NVIDIA GPU, but the device is the CPU",
                            to_string(request.backend)),
                "use --device cuda, or --backend onnxruntime")
        .with_values("cpu", "cuda");
  }
}

OpenedNetwork open_native(Queue& queue, const NetworkRequest& request) {
  const auto plan = std::make_shared<const native::Plan>(
      native::compile(*request.file, request.input_shapes, request.batch));
  auto network =
      make_on<native::NativeNetwork>(queue, {plan, request.file->hash, request.cache_folder});
  std::string detail = network->detail();
  return {std::move(network), Backend::Native, std::move(detail), true};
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

NetworkPreview preview_native(const NetworkRequest& request) {
  const native::Plan plan = native::compile(*request.file, request.input_shapes, request.batch);
  NetworkPreview preview{
      .backend = Backend::Native,
      .detail = fmt::format("FP16, {} steps in a CUDA graph, {} bytes of arena, {} of constants",
                            plan.steps.size(), plan.arena_bytes, plan.constants.size()),
      .bytes = plan.arena_bytes + plan.constants.size()};
  for (const native::Step& step : plan.steps) {
    preview.layers.push_back(fmt::format("{}: {}", step.name, native::signature(plan, step)));
  }
  return preview;
}

std::string without_path(std::string cause, const OnnxFile& file) {
  const std::string path = quoted(file.path);
  const std::size_t start = cause.rfind(path);
  return start == std::string::npos ? cause : cause.replace(start, path.size(), "the network");
}

}  // namespace

NetworkPreview preview_network(DeviceKind device, const NetworkRequest& request) {
  check_request(request);
  if (device == DeviceKind::Cpu) {
    require_cpu_backend(request);
    return {Backend::OnnxRuntime, "CPU provider"};
  }
  if (request.backend == Backend::OnnxRuntime || request.backend == Backend::TensorRt) {
    return {request.backend,
            request.backend == Backend::TensorRt ? "TensorRT provider, FP16" : "CUDA provider"};
  }
  try {
    return preview_native(request);
  } catch (const Error& error) {
    if (request.backend == Backend::Native || error.code() != "model.operator") {
      throw;
    }
    return {Backend::OnnxRuntime,
            "CUDA provider where it is installed, else the CPU provider on copies; " +
                without_path(error.cause(), *request.file)};
  }
}

OpenedNetwork open_network(Queue& queue, const NetworkRequest& request) {
  check_request(request);
  const WarmUp building;
  if (queue.device().device().kind == DeviceKind::Cpu) {
    require_cpu_backend(request);
    return ort::open_direct(queue, request, ort::Provider::Cpu);
  }
  switch (request.backend) {
    case Backend::OnnxRuntime:
      return open_cuda_provider(queue, request);
    case Backend::TensorRt:
      return ort::open_direct(queue, request, ort::Provider::TensorRt);
    case Backend::Native:
      return open_native(queue, request);
    case Backend::OpenVino:
    case Backend::Auto:
      break;
  }
  return open_best_on_gpu(queue, request);
}

std::optional<OpenedNetwork> open_if_batched(Queue& queue, const NetworkRequest& request) {
  try {
    return open_network(queue, request);
  } catch (const ort::NoBatchAxis&) {
    return std::nullopt;
  }
}

}  // namespace zerohop
