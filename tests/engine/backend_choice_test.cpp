#include "core/cpu_device.hpp"
#include "engine/models.hpp"
#include "engine/openvino_presence.hpp"
#include "engine/running.hpp"

namespace zerohop::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const Shape kItem{1, 256, 4, 4};

/// It has enough weights for `auto` to want OpenVINO.
std::string large_layer(ModelBuilder& model) {
  return model.conv(model.input(kItem), 256, 256, 3);
}

NetworkRequest request_for(const ModelBuilder& model, Backend backend = Backend::Auto,
                           Precision precision = Precision::Auto) {
  return {
      .file = model.load(), .backend = backend, .input_shapes = {kItem}, .precision = precision};
}

std::string planned(DeviceKind device, const NetworkRequest& request) {
  const NetworkPreview preview = preview_network(device, request);
  return std::string(to_string(preview.backend)) + ": " + preview.detail;
}

class BackendChoice : public ::testing::Test {
 protected:
  BackendChoice() {
    small.output(small.conv(small.input(kItem), 256, 8), 4);
    half.output(half.conv(half.input(kItem), 256, 8), 4);
    large.output(large_layer(large), 4);
  }

  OpenedNetwork open(const NetworkRequest& request) { return open_network(*queue, request); }

  std::shared_ptr<DeviceContext> cpu = open_cpu();
  std::unique_ptr<Queue> queue = cpu->make_queue(Priority::Normal);
  ModelBuilder small;
  ModelBuilder half{17, DataType::Float16};
  ModelBuilder large;
};

TEST_F(BackendChoice, TheCpuGivesLargeConvolutionalNetworksToOpenVino) {
  EXPECT_THAT(planned(DeviceKind::Cpu, request_for(large)), HasSubstr("openvino: FP32"));
  EXPECT_EQ(open(request_for(large)).backend,
            has_openvino() ? Backend::OpenVino : Backend::OnnxRuntime);

  EXPECT_THAT(planned(DeviceKind::Cpu, request_for(small)),
              HasSubstr("onnxruntime: CPU provider, FP32; OpenVINO is faster only on larger"));
  EXPECT_EQ(open(request_for(small)).backend, Backend::OnnxRuntime);

  NetworkRequest changing = request_for(large);
  changing.shapes_may_change = true;
  EXPECT_THAT(open(changing).detail, AllOf(HasSubstr("ONNX Runtime"), HasSubstr("for each shape")));
}

TEST_F(BackendChoice, WhatOpenVinoCannotCompileGoesToOnnxRuntime) {
  ModelBuilder odd;
  odd.output(odd.node("Det", {large_layer(odd)}), 2);
  const OpenedNetwork opened = open(request_for(odd));
  EXPECT_EQ(opened.backend, Backend::OnnxRuntime);
  EXPECT_THAT(opened.detail, HasSubstr(has_openvino() ? "Det" : "OpenVINO did not load"));
  EXPECT_THAT([&] { open(request_for(odd, Backend::OpenVino)); },
              fails_with(has_openvino() ? "model.unsupported" : "resource.library"));
}

TEST_F(BackendChoice, ANamedBackEndRefusesAPrecisionThatItLacks) {
  const auto expect_refusal = [](DeviceKind device, const NetworkRequest& request,
                                 const char* words) {
    EXPECT_THAT([&] { preview_network(device, request); }, fails_with("misconfig.backend", words));
  };
  expect_refusal(DeviceKind::Cuda, request_for(small, Backend::Native, Precision::Fp32),
                 "in FP16 and not in FP32");
  expect_refusal(DeviceKind::Cuda, request_for(small, Backend::TensorRt, Precision::Bf16),
                 "in FP16 and not in BF16");
  for (const DeviceKind device : {DeviceKind::Cpu, DeviceKind::Cuda}) {
    expect_refusal(device, request_for(small, Backend::OnnxRuntime, Precision::Fp16),
                   "in FP32 and not in FP16");
    expect_refusal(device, request_for(half, Backend::OnnxRuntime, Precision::Fp32),
                   "in FP16 and not in FP32");
  }
  EXPECT_THAT([&] { open(request_for(small, Backend::OnnxRuntime, Precision::Bf16)); },
              fails_with("misconfig.backend", "BF16"));
  EXPECT_THAT(open(request_for(half, Backend::OnnxRuntime, Precision::Fp16)).detail,
              HasSubstr("FP16"));
}

TEST_F(BackendChoice, AutoMovesToABackEndThatHasThePrecision) {
  const auto on_gpu = [&](Precision precision) {
    return planned(DeviceKind::Cuda, request_for(small, Backend::Auto, precision));
  };
  EXPECT_THAT(on_gpu(Precision::Fp16), HasSubstr("native: FP16"));
  EXPECT_THAT(on_gpu(Precision::Fp32),
              AllOf(HasSubstr("onnxruntime: CUDA provider, FP32"), HasSubstr("not in FP32")));
  EXPECT_THAT(on_gpu(Precision::Bf16), HasSubstr("openvino: on the CPU, on copies: BF16"));

  const NetworkRequest widened = request_for(half, Backend::Auto, Precision::Fp32);
  EXPECT_EQ(planned(DeviceKind::Cpu, widened), "openvino: FP32");
  if (has_openvino()) {
    EXPECT_EQ(open(widened).backend, Backend::OpenVino);
  } else {
    EXPECT_THAT([&] { open(widened); }, fails_with("resource.library"));
  }
}

}  // namespace
}  // namespace zerohop::testing
