#include <array>
#include <charconv>

#include <fmt/format.h>

#include "zerohop/backend.hpp"
#include "zerohop/device.hpp"
#include "zerohop/error.hpp"
#include "zerohop/geometry.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

Device Device::parse(std::string_view text) {
  if (text == "auto") {
    return {};
  }
  if (text == "cpu") {
    return cpu();
  }
  if (text == "cuda") {
    return cuda();
  }
  constexpr std::string_view kPrefix = "cuda:";
  if (text.starts_with(kPrefix)) {
    const char* const last = text.data() + text.size();
    int index = 0;
    const auto [end, status] = std::from_chars(text.data() + kPrefix.size(), last, index);
    if (status == std::errc() && end == last && index >= 0) {
      return cuda(index);
    }
  }
  throw Error("misconfig.option", fmt::format("'{}' is not a device", text),
              "use auto, cpu, cuda or cuda:N");
}

std::string to_string(Device device) {
  switch (device.kind) {
    case DeviceKind::Auto:
      return "auto";
    case DeviceKind::Cpu:
      return "cpu";
    case DeviceKind::Cuda:
      return fmt::format("cuda:{}", device.index);
  }
  return {};
}

std::string to_string(Size size) {
  return fmt::format("{}x{}", size.width, size.height);
}

std::string to_string(const Box& box) {
  return fmt::format("[{}, {}, {}, {}]", box.x1, box.y1, box.x2, box.y2);
}

std::string_view to_string(Backend backend) {
  switch (backend) {
    case Backend::Auto:
      return "auto";
    case Backend::Native:
      return "native";
    case Backend::OnnxRuntime:
      return "onnxruntime";
    case Backend::TensorRt:
      return "tensorrt";
    case Backend::OpenVino:
      return "openvino";
  }
  return {};
}

std::string_view to_string(Precision precision) {
  switch (precision) {
    case Precision::Auto:
      return "auto";
    case Precision::Fp32:
      return "fp32";
    case Precision::Bf16:
      return "bf16";
    case Precision::Fp16:
      return "fp16";
  }
  return {};
}

std::string_view to_string(StreamState state) {
  constexpr std::array<std::string_view, 6> kNames{
      "connecting", "awaiting_keyframe", "running", "retrying", "ended", "failed"};
  return kNames.at(static_cast<std::size_t>(state));
}

}  // namespace zerohop
