#include "engine/network.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/device_context.hpp"
#include "core/files.hpp"
#include "core/implementations.hpp"
#include "core/invariant.hpp"
#include "engine/cpu_backends.hpp"
#include "engine/native/native_network.hpp"
#include "engine/onnxruntime/networks.hpp"
#include "engine/precision.hpp"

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
                "use --device cuda, or --backend auto")
        .with_values("cpu", "cuda");
  }
}

void require_native_precision(const NetworkRequest& request) {
  require_precision(request.precision, Precision::Fp16, "the native engine");
}

OpenedNetwork open_native(Queue& queue, const NetworkRequest& request) {
  require_native_precision(request);
  const auto plan = std::make_shared<const native::Plan>(
      native::compile(*request.file, request.input_shapes, request.batch));
  auto network =
      make_on<native::NativeNetwork>(queue, {plan, request.file->hash, request.cache_folder});
  std::string detail = network->detail();
  return {std::move(network), Backend::Native, std::move(detail), true};
}

OpenedNetwork open_cuda_provider(Queue& queue, const NetworkRequest& request) {
  return ort::open_on_gpu(queue, request, ort::Provider::Cuda);
}

/// Only a lack is passed over. A bad file or a full GPU would stop the next back end too.
bool is_lack(const Error& error) {
  return error.code() == "model.operator" || error.code() == "resource.provider" ||
         error.code() == "misconfig.backend";
}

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
      if (!is_lack(error)) {
        throw;
      }
      reasons += "; " + error.cause();
    }
  }
  return explained(open_on_cpu(queue, request, Route::Staged));
}

NetworkPreview preview_native(const NetworkRequest& request) {
  require_native_precision(request);
  const native::Plan plan = native::compile(*request.file, request.input_shapes, request.batch);
  NetworkPreview preview{
      .backend = Backend::Native,
      .detail =
          fmt::format("{}, {} steps in a CUDA graph, {} bytes of arena, {} of constants",
                      plan.precision(), plan.steps.size(), plan.arena_bytes, plan.constants.size()),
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

NetworkPreview preview_staged(const NetworkRequest& request) {
  NetworkPreview preview = preview_on_cpu(request);
  preview.detail.insert(0, "on the CPU, on copies: ");
  return preview;
}

NetworkPreview preview_best_on_gpu(const NetworkRequest& request) {
  std::string reason;
  try {
    return preview_native(request);
  } catch (const Error& error) {
    if (!is_lack(error)) {
      throw;
    }
    reason = without_path(error.cause(), *request.file);
  }
  NetworkPreview preview = preview_staged(request);
  if (ort::honours(request.precision, *request.file, ort::Provider::Cuda)) {
    preview = {Backend::OnnxRuntime,
               fmt::format("{} where it is installed, else {} on the CPU, on copies",
                           ort::describe(request.precision, *request.file, ort::Provider::Cuda),
                           to_string(preview.backend))};
  }
  preview.detail += "; " + reason;
  return preview;
}

}  // namespace

NetworkPreview preview_network(DeviceKind device, const NetworkRequest& request) {
  check_request(request);
  if (device == DeviceKind::Cpu) {
    require_cpu_backend(request);
    return preview_on_cpu(request);
  }
  const auto preview_provider = [&request](ort::Provider provider) -> NetworkPreview {
    return {request.backend, ort::describe(request.precision, *request.file, provider)};
  };
  switch (request.backend) {
    case Backend::OnnxRuntime:
      return preview_provider(ort::Provider::Cuda);
    case Backend::TensorRt:
      return preview_provider(ort::Provider::TensorRt);
    case Backend::Native:
      return preview_native(request);
    case Backend::OpenVino:
      return preview_staged(request);
    case Backend::Auto:
      break;
  }
  return preview_best_on_gpu(request);
}

OpenedNetwork open_network(Queue& queue, const NetworkRequest& request) {
  check_request(request);
  const WarmUp building;
  if (queue.device().device().kind == DeviceKind::Cpu) {
    require_cpu_backend(request);
    return open_on_cpu(queue, request, Route::Cpu);
  }
  switch (request.backend) {
    case Backend::OnnxRuntime:
      return open_cuda_provider(queue, request);
    case Backend::TensorRt:
      return ort::open_on_gpu(queue, request, ort::Provider::TensorRt);
    case Backend::Native:
      return open_native(queue, request);
    case Backend::OpenVino:
      return open_on_cpu(queue, request, Route::Staged);
    case Backend::Auto:
      break;
  }
  return open_best_on_gpu(queue, request);
}

std::optional<OpenedNetwork> open_if_batched(Queue& queue, const NetworkRequest& request) {
  try {
    return open_network(queue, request);
  } catch (const NoBatchAxis&) {
    return std::nullopt;
  }
}

}  // namespace zerohop
