#include "engine/cpu_backends.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "engine/onnxruntime/networks.hpp"
#include "engine/openvino/networks.hpp"
#include "engine/precision.hpp"
#include "engine/weights.hpp"

namespace zerohop {
namespace {

/// Below this, OpenVINO's longer start and its cost for each call outweigh its faster layers.
constexpr double kFewestWeights = 500'000;

bool is_large_and_convolutional(const OnnxFile& file, const std::map<int, double>& weights) {
  double total = 0;
  for (const auto& [type, count] : weights) {
    total += count;
  }
  return total >= kFewestWeights &&
         (file.operators.contains("Conv") || file.operators.contains("ConvInteger"));
}

/// Why `auto` leaves the network to ONNX Runtime, or nothing. docs/backends.md has the timings.
std::string_view why_onnxruntime(const NetworkRequest& request) {
  const OnnxFile& file = *request.file;
  if (!ort::honours(request.precision, file, ort::Provider::Cpu)) {
    return "";
  }
  const auto is_wide = [](const TensorSpec& input) { return size_of(input.type) > 4; };
  if (std::ranges::any_of(file.inputs, is_wide)) {
    return "OpenVINO would compute with 32 bits of a 64-bit input";
  }
  if (request.shapes_may_change) {
    return "OpenVINO would compile the network again for each shape";
  }
  std::map<int, double> weights = count_weights(file);
  if (!is_large_and_convolutional(file, weights)) {
    return "OpenVINO is faster only on larger, convolutional networks";
  }
  if (is_statically_quantised(file)) {
    return "OpenVINO runs a statically quantised network on one item at a time";
  }
  if (file.operators.contains("ConvInteger") &&
      weights[onnx::TensorProto::UINT8] > weights[onnx::TensorProto::INT8]) {
    return "OpenVINO is slower on convolutions with unsigned integer weights";
  }
  return "";
}

/// A shortage of memory or threads would stop ONNX Runtime too.
bool is_openvinos_own(const Error& error) {
  return error.code() == "resource.library" || !error.code().starts_with("resource.");
}

OpenedNetwork open_best(Queue& queue, const NetworkRequest& request, Route route) {
  std::string reason(why_onnxruntime(request));
  if (reason.empty()) {
    try {
      return vino::open(queue, request, route);
    } catch (const NoBatchAxis&) {
      throw;
    } catch (const Error& error) {
      if (!is_openvinos_own(error) ||
          !ort::honours(request.precision, *request.file, ort::Provider::Cpu)) {
        throw;
      }
      reason = error.cause();
    }
  }
  OpenedNetwork opened = ort::open_on_cpu(queue, request, route);
  opened.detail += "; " + reason;
  return opened;
}

}  // namespace

OpenedNetwork open_on_cpu(Queue& queue, const NetworkRequest& request, Route route) {
  if (request.backend == Backend::Auto) {
    return open_best(queue, request, route);
  }
  return request.backend == Backend::OpenVino ? vino::open(queue, request, route)
                                              : ort::open_on_cpu(queue, request, route);
}

NetworkPreview preview_on_cpu(const NetworkRequest& request) {
  const OnnxFile& file = *request.file;
  if (request.backend == Backend::OpenVino) {
    return {Backend::OpenVino, vino::describe(request)};
  }
  if (request.backend == Backend::OnnxRuntime) {
    return {Backend::OnnxRuntime, ort::describe(request.precision, file, ort::Provider::Cpu)};
  }
  if (const std::string_view reason = why_onnxruntime(request); !reason.empty()) {
    return {
        Backend::OnnxRuntime,
        fmt::format("{}; {}", ort::describe(request.precision, file, ort::Provider::Cpu), reason)};
  }
  const bool may_fall_back = ort::honours(request.precision, file, ort::Provider::Cpu);
  return {Backend::OpenVino,
          vino::describe(request) +
              (may_fall_back ? "; ONNX Runtime if OpenVINO is absent or cannot compile it" : "")};
}

}  // namespace zerohop
