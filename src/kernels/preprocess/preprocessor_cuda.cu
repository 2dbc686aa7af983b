#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "core/half.hpp"
#include "core/implementations.hpp"
#include "kernels/preprocess/preprocessor.hpp"

namespace zerohop {
namespace {

constexpr int kJobsPerLaunch = 16;
constexpr int kBlockWidth = 64;
constexpr int kBlockHeight = 4;
/// A thread walks down so many, and works out its column's taps once.
constexpr int kThreadRows = 8;

using Jobs = FixedVector<PreprocessJob, kJobsPerLaunch>;

struct Target {
  void* data;
  Size size;
  std::int64_t item_stride;
  std::int64_t channel_stride;
  std::int64_t y_stride;
  std::int64_t x_stride;
};

template <class T>
struct StoreEach {
  __device__ static void store(const Target& target, std::int64_t index, const Pixel& pixel) {
    for (int channel = 0; channel < 3; ++channel) {
      static_cast<T*>(target.data)[index + channel * target.channel_stride] = T(pixel[channel]);
    }
  }
};

// Writing the padding too makes one aligned store of a whole pixel, which memory takes without
// reading first.
template <int Channels>
struct StorePadded {
  struct alignas(Channels * sizeof(Half)) Packed {
    Half channels[Channels];
  };

  __device__ static void store(const Target& target, std::int64_t index, const Pixel& pixel) {
    Packed packed;
    for (int channel = 0; channel < Channels; ++channel) {
      packed.channels[channel] = Half(channel < 3 ? pixel[channel] : 0.0F);
    }
    *reinterpret_cast<Packed*>(static_cast<Half*>(target.data) + index) = packed;
  }
};

template <class Store, Filter kFilter>
__global__ void preprocess(const __grid_constant__ Jobs jobs, const InputFormat format,
                           const Target target, const int first_item) {
  const int x = blockIdx.x * kBlockWidth + threadIdx.x;
  const int top = (blockIdx.y * kBlockHeight + threadIdx.y) * kThreadRows;
  if (x >= target.size.width) {
    return;
  }
  const PreprocessJob job = jobs[blockIdx.z];
  const Placement& placement = job.placement;
  const Taps across(x - placement.left, placement.size.width, job.source.view.size.width, kFilter);
  const std::int64_t column = (first_item + blockIdx.z) * target.item_stride + x * target.x_stride;

#pragma unroll 2
  for (int y = top; y < min(top + kThreadRows, target.size.height); ++y) {
    int levels[3] = {format.padding, format.padding, format.padding};
    if (placement.covers(x, y)) {
      const Taps down(y - placement.top, placement.size.height, job.source.view.size.height,
                      kFilter);
      const Pixel stored = resample(job.source, across, down, kFilter);
      for (int channel = 0; channel < 3; ++channel) {
        levels[channel] = to_level(job.source.transform.channel(channel, stored));
      }
    }
    Store::store(target, column + y * target.y_stride,
                 {format.normalised(0, levels[0]), format.normalised(1, levels[1]),
                  format.normalised(2, levels[2])});
  }
}

using Kernel = void (*)(Jobs, InputFormat, Target, int);

bool is_padded_to(const Tensor& input, int channels) {
  const Shape& strides = input.strides();
  const auto address = reinterpret_cast<std::uintptr_t>(input.data<void>());
  const auto items_bytes = static_cast<std::size_t>(input.shape()[0] * strides[0]) * sizeof(Half);
  return strides[1] == 1 && strides[3] == channels && strides[2] % channels == 0 &&
         strides[0] % channels == 0 && address % (channels * sizeof(Half)) == 0 &&
         items_bytes <= input.buffer().size();
}

template <Filter kFilter>
Kernel kernel_for(const Tensor& input) {
  if (input.type() == DataType::Float32) {
    return preprocess<StoreEach<float>, kFilter>;
  }
  if (is_padded_to(input, 4)) {
    return preprocess<StorePadded<4>, kFilter>;
  }
  if (is_padded_to(input, 8)) {
    return preprocess<StorePadded<8>, kFilter>;
  }
  return preprocess<StoreEach<Half>, kFilter>;
}

Kernel kernel_for(const Tensor& input, Filter filter) {
  if (filter == Filter::Bicubic) {
    return kernel_for<Filter::Bicubic>(input);
  }
  return filter == Filter::Bilinear ? kernel_for<Filter::Bilinear>(input)
                                    : kernel_for<Filter::Antialiased>(input);
}

class CudaPreprocessor final : public Preprocessor {
 public:
  CudaPreprocessor(Queue& queue, const Config& config)
      : queue_(queue), config_(config), kernel_(kernel_for(config.input, config.format.filter)) {}

  void enqueue(std::span<const PreprocessJob> jobs) override {
    const Tensor& input = config_.input;
    const Shape& strides = input.strides();
    const Size size{static_cast<int>(input.shape()[3]), static_cast<int>(input.shape()[2])};
    const Target target{input.data<void>(), size, strides[0], strides[1], strides[2], strides[3]};

    int first_item = 0;
    in_chunks<kJobsPerLaunch>(jobs, [&](const Jobs& chunk) {
      const dim3 grid(divide_up(size.width, kBlockWidth),
                      divide_up(size.height, kBlockHeight * kThreadRows), chunk.size);
      kernel_<<<grid, dim3(kBlockWidth, kBlockHeight), 0, stream_of(queue_)>>>(
          chunk, config_.format, target, first_item);
      check_launch("preprocess a batch");
      first_item += chunk.size;
    });
  }

 private:
  Queue& queue_;
  Config config_;
  Kernel kernel_;
};

const Provide<Preprocessor, CudaPreprocessor> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
