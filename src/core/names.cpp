#include <array>

#include <fmt/format.h>

#include "zerohop/backend.hpp"
#include "zerohop/geometry.hpp"
#include "zerohop/stats.hpp"

namespace zerohop {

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
