#include "engine/precision.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <onnx/onnx_pb.h>

#include "engine/onnx_types.hpp"
#include "engine/weights.hpp"
#include "zerohop/error.hpp"

namespace zerohop {
namespace {

struct Format {
  int onnx_type;
  Precision precision;
  std::string_view name;
};

constexpr std::array<Format, 4> kFormats{{{onnx::TensorProto::FLOAT, Precision::Fp32, "FP32"},
                                          {onnx::TensorProto::BFLOAT16, Precision::Bf16, "BF16"},
                                          {onnx::TensorProto::FLOAT16, Precision::Fp16, "FP16"},
                                          {onnx::TensorProto::DOUBLE, Precision::Auto, "FP64"}}};

std::string_view name_of(Precision precision) {
  return std::ranges::find(kFormats, precision, &Format::precision)->name;
}

}  // namespace

Precision own_precision(const OnnxFile& file) {
  std::map<int, double> counts = count_weights(file);
  for (const TensorSpec& input : file.inputs) {
    ++counts[to_onnx_type(input.type)];
  }
  const auto count_of = [&counts](const Format& format) { return counts[format.onnx_type]; };
  return std::ranges::max(kFormats, {}, count_of).precision;
}

bool is_statically_quantised(const OnnxFile& file) {
  return file.operators.contains("DequantizeLinear");
}

bool is_quantised(const OnnxFile& file) {
  return is_statically_quantised(file) || file.operators.contains("DynamicQuantizeLinear");
}

std::string describe_precision(Precision precision, const OnnxFile& file) {
  return fmt::format("{}{}", name_of(precision),
                     is_quantised(file) ? " with quantised layers" : "");
}

void require_precision(Precision asked, Precision actual, std::string_view backend) {
  if (asked != Precision::Auto && asked != actual) {
    throw Error(
        "misconfig.backend",
        fmt::format("{} computes in {} and not in {}", backend, name_of(actual), name_of(asked)),
        "use --precision auto, or a back end and hardware that have that precision")
        .with_values(std::string(to_string(asked)), std::string(to_string(actual)));
  }
}

}  // namespace zerohop
