#include "engine/hopper/family.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>

#include <cudaTypedefs.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/cuda/cuda_support.hpp"
#include "core/invariant.hpp"
#include "engine/cuda/gpu_attribute.hpp"
#include "engine/hopper/launch.hpp"
#include "engine/hopper/packing.hpp"

namespace zerohop::native::hopper {
namespace {

/// Each costs a few milliseconds to try.
constexpr int kMostCandidates = 16;

Problem problem_of(const Convolution& batched) {
  const Convolution layer = batched.with_items_joined();
  return {.batch = layer.batch,
          .depth_bytes = layer.input.channels * static_cast<int>(size_of(layer.input.format.type)),
          .input_height = layer.input.height,
          .input_width = layer.input.width,
          .filters = layer.output.channels,
          .height = layer.output.height,
          .width = layer.output.width,
          .window = layer.window};
}

/// The driver is not linked, so that the library loads without one.
PFN_cuTensorMapEncodeTiled_v12000 find_map_encoder() {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                         cudaEnableDefault),
        "find its tensor maps");
  ensure(function != nullptr, "the driver has no tensor maps");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

CUtensorMapSwizzle swizzle_of(int row_bytes) {
  if (row_bytes == 128) {
    return CU_TENSOR_MAP_SWIZZLE_128B;
  }
  return row_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B : CU_TENSOR_MAP_SWIZZLE_32B;
}

template <class Element, class... Values>
std::array<Element, sizeof...(Values)> array_of(Values... values) {
  return {static_cast<Element>(values)...};
}

CUtensorMap map_of(const Images& input, const Schedule& schedule) {
  static const auto encode = find_map_encoder();
  const Problem& problem = schedule.problem;
  const auto& [y, x] = problem.window;
  const std::size_t element = size_of(input.format.type);
  const std::size_t pitch = input.pitch * element;

  const auto extents = array_of<cuuint64_t>(problem.depth_bytes, problem.input_width,
                                            problem.input_height, problem.batch);
  const auto strides =
      array_of<cuuint64_t>(pitch, pitch * problem.input_width, input.item_stride * element);
  // A box is measured before its steps thin it out.
  const auto box = array_of<cuuint32_t>(schedule.variant.row_bytes, schedule.patch_width * x.stride,
                                        schedule.patch_height * y.stride, schedule.tile_items);
  const auto steps = array_of<cuuint32_t>(1, x.stride, y.stride, 1);

  CUtensorMap map{};
  const CUresult status =
      encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, extents.size(), input.data, extents.data(),
             strides.data(), box.data(), steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE,
             swizzle_of(schedule.variant.row_bytes), CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw internal_error(
        fmt::format("the driver refused boxes of {} in a tensor of {}, with status {}", box,
                    extents, static_cast<int>(status)));
  }
  return map;
}

class HopperKernel final : public ConvolutionKernel {
 public:
  HopperKernel(const Convolution& layer, const Variant& variant) {
    const std::optional<Schedule> schedule =
        make_schedule(problem_of(layer), variant, gpu_attribute(cudaDevAttrMultiProcessorCount));
    if (!schedule) {
      throw internal_error("a layer was given a variant that does not suit it");
    }
    schedule_ = *schedule;
  }

  std::size_t workspace_bytes() const override { return packed_bytes(schedule_); }

  std::string save() const override {
    const auto& [size, across, down, row_bytes] = schedule_.variant;
    return fmt::format("{} {} {} {} {}", size.filters, size.blocks, across, down, row_bytes);
  }

  std::string describe() const override {
    const Variant& variant = schedule_.variant;
    return fmt::format(
        "{}x{}x{} by {}, rows of {}", schedule_.tile_items, variant.down * schedule_.block_height,
        variant.across * schedule_.block_width, variant.size.filters, variant.row_bytes);
  }

  void prepare(const Convolution& layer, void* workspace, cudaStream_t stream) const override {
    launch_packing(layer, schedule_, workspace, stream);
    // The kernel reads its weights without waiting for what is before it on the stream.
    check(cudaStreamSynchronize(stream), "pack a layer's weights");
  }

  void launch(const Convolution& layer, void* workspace, cudaStream_t stream) const override {
    const auto* const weights = static_cast<const std::byte*>(workspace);
    const auto* const biases =
        reinterpret_cast<const float*>(weights + std::size_t{kAtomBytes} * packed_atoms(schedule_));
    const Arguments arguments{.input = map_of(layer.with_items_joined().input, schedule_),
                              .schedule = schedule_,
                              .output = layer.output,
                              .residual = layer.residual,
                              .activation = layer.activation,
                              .rectifies_sum = layer.rectifies_sum,
                              .weights = weights,
                              .biases = biases,
                              .factors = biases + packed_filters(schedule_)};
    if (layer.multiplies_integers()) {
      launch_convolution<int>(arguments, stream);
    } else {
      launch_convolution<float>(arguments, stream);
    }
  }

 private:
  Schedule schedule_;
};

bool suits(const Convolution& layer) {
  return gpu_attribute(cudaDevAttrComputeCapabilityMajor) == 9 && layer.groups == 1 &&
         layer.input.channels % layer.input.format.channel_group() == 0;
}

/// cuDNN may do better where a tile's border outweighs it, and on large products, whose tiles it
/// shares between multiprocessors.
bool is_enough(const Convolution& layer) {
  constexpr int kMostDilation = 4;
  constexpr std::int64_t kLargeWeights = 1 << 18;
  constexpr std::int64_t kManyRows = 2048;
  const bool is_large_product =
      layer.is_dense &&
      std::int64_t{layer.input.channels} * layer.output.channels >= kLargeWeights &&
      std::int64_t{layer.batch} * layer.output.pixels() >= kManyRows;
  return !is_large_product &&
         std::max(layer.window.y.dilation, layer.window.x.dilation) <= kMostDilation;
}

std::vector<KernelPointer> propose(const Convolution& layer, const cudnn::Handle& /*handle*/) {
  std::vector<KernelPointer> kernels;
  if (suits(layer)) {
    const std::vector<Variant> variants =
        rank_variants(problem_of(layer), gpu_attribute(cudaDevAttrMultiProcessorCount));
    for (const Variant& variant : variants | std::views::take(kMostCandidates)) {
      kernels.push_back(std::make_shared<HopperKernel>(layer, variant));
    }
  }
  return kernels;
}

KernelPointer restore(const Convolution& layer, const std::string& state,
                      const cudnn::Handle& /*handle*/) {
  Variant variant{};
  std::istringstream text(state);
  text >> variant.size.filters >> variant.size.blocks >> variant.across >> variant.down >>
      variant.row_bytes;
  return text ? std::make_shared<HopperKernel>(layer, variant) : nullptr;
}

}  // namespace

KernelFamily family() {
  return {.name = "hopper", .propose = propose, .restore = restore, .is_enough = is_enough};
}

}  // namespace zerohop::native::hopper
