#include "core/cuda/cuda_support.hpp"
#include "core/fixed_vector.hpp"
#include "core/implementations.hpp"
#include "kernels/convert/converter.hpp"

namespace zerohop {
namespace {

constexpr int kJobsPerLaunch = 8;
constexpr int kBlockWidth = 64;
constexpr int kBlockHeight = 4;
/// The pixels across that a thread of the tuned kernel converts.
constexpr int kRun = 8;

using Jobs = FixedVector<ConvertJob, kJobsPerLaunch>;

__global__ void convert_any(const __grid_constant__ Jobs jobs) {
  const ConvertJob& job = jobs[blockIdx.z];
  const int x = 2 * (blockIdx.x * kBlockWidth + threadIdx.x);
  const int y = 2 * (blockIdx.y * kBlockHeight + threadIdx.y);
  if (x < job.target.size.width && y < job.target.size.height) {
    convert_block_at(job, x, y);
  }
}

template <int Count>
struct alignas(Count) Bytes {
  std::uint8_t values[Count];

  __device__ static Bytes& at(const Channel& channel, int x, int y) {
    return *reinterpret_cast<Bytes*>(&channel.at(x, y));
  }
};

// The same result for what a hardware decoder gives, with a sixth of the loads and stores.
__global__ void convert_nv12(const __grid_constant__ Jobs jobs) {
  const ConvertJob& job = jobs[blockIdx.z];
  const int x = kRun * (blockIdx.x * kBlockWidth + threadIdx.x);
  const int y = 2 * (blockIdx.y * kBlockHeight + threadIdx.y);
  if (x >= job.target.size.width || y >= job.target.size.height) {
    return;
  }
  const auto& from = job.source.view.channels;
  const Bytes<kRun> luma[2] = {Bytes<kRun>::at(from[0], x, y), Bytes<kRun>::at(from[0], x, y + 1)};
  const Bytes<kRun> chroma = Bytes<kRun>::at(from[1], x, y);

  Bytes<kRun> new_luma[2];
  Bytes<kRun / 2> blue;
  Bytes<kRun / 2> red;
#pragma unroll
  for (int left = 0; left < kRun; left += 2) {
    std::array<Pixel, 4> pixels;
    for (int corner = 0; corner < 4; ++corner) {
      pixels[corner] = {static_cast<float>(luma[corner / 2].values[left + corner % 2]),
                        static_cast<float>(chroma.values[left]),
                        static_cast<float>(chroma.values[left + 1])};
    }
    const Block block = convert_block(job.source.transform, pixels);
    for (int corner = 0; corner < 4; ++corner) {
      new_luma[corner / 2].values[left + corner % 2] = block.luma[corner];
    }
    blue.values[left / 2] = block.blue;
    red.values[left / 2] = block.red;
  }

  const auto& to = job.target.channels;
  Bytes<kRun>::at(to[0], x, y) = new_luma[0];
  Bytes<kRun>::at(to[0], x, y + 1) = new_luma[1];
  Bytes<kRun / 2>::at(to[1], x, y) = blue;
  Bytes<kRun / 2>::at(to[2], x, y) = red;
}

bool is_aligned(const Channel& channel, int x_stride, int shift) {
  return channel.x_stride == x_stride && channel.x_shift == shift && channel.y_shift == shift &&
         reinterpret_cast<std::uintptr_t>(channel.data) % kRun == 0 && channel.y_stride % kRun == 0;
}

bool is_aligned_nv12(const ConvertJob& job) {
  const auto& from = job.source.view.channels;
  const auto& to = job.target.channels;
  const Size size = job.target.size;
  return job.source.view.size == size && size.width % kRun == 0 && size.height % 2 == 0 &&
         is_aligned(from[0], 1, 0) && is_aligned(from[1], 2, 1) &&
         from[2].data == from[1].data + 1 && is_aligned(to[0], 1, 0) && is_aligned(to[1], 1, 1) &&
         is_aligned(to[2], 1, 1);
}

class CudaConverter final : public Converter {
 public:
  CudaConverter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  void enqueue(std::span<const ConvertJob> jobs) override {
    in_chunks<kJobsPerLaunch>(jobs, [this](const Jobs& chunk) {
      Size largest;
      for (const ConvertJob& job : chunk) {
        largest.width = std::max(largest.width, job.target.size.width);
        largest.height = std::max(largest.height, job.target.size.height);
      }
      const bool tuned = std::all_of(chunk.begin(), chunk.end(), is_aligned_nv12);
      const dim3 grid(divide_up(largest.width, (tuned ? kRun : 2) * kBlockWidth),
                      divide_up(largest.height, 2 * kBlockHeight), chunk.size);
      const auto kernel = tuned ? convert_nv12 : convert_any;
      kernel<<<grid, dim3(kBlockWidth, kBlockHeight), 0, stream_of(queue_)>>>(chunk);
      check_launch("convert a batch of images");
    });
  }

 private:
  Queue& queue_;
};

const Provide<Converter, CudaConverter> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
