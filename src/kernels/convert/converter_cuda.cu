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
struct alignas(std::min(Count, kRun)) Bytes {
  std::uint8_t values[Count];

  __device__ static Bytes& at(const Channel& channel, int x, int y) {
    return *reinterpret_cast<Bytes*>(&channel.at(x, y));
  }
  __device__ float operator[](int index) const { return values[index]; }
};

bool is_aligned(const Channel& channel, int x_stride, int shift) {
  return channel.x_stride == x_stride && channel.x_shift == shift && channel.y_shift == shift &&
         reinterpret_cast<std::uintptr_t>(channel.data) % kRun == 0 && channel.y_stride % kRun == 0;
}

bool follows(const Channel& channel, const Channel& first, int distance) {
  return channel.data == first.data + distance && channel.x_stride == first.x_stride &&
         channel.y_stride == first.y_stride && channel.x_shift == first.x_shift &&
         channel.y_shift == first.y_shift;
}

using Channels = std::array<Channel, 3>;

/// Two rows of a run, as a video decoder gives them.
struct Nv12Run {
  static bool suits(const Channels& from) {
    return is_aligned(from[0], 1, 0) && is_aligned(from[1], 2, 1) && follows(from[2], from[1], 1);
  }

  __device__ Nv12Run(const Channels& from, int x, int y)
      : luma{Bytes<kRun>::at(from[0], x, y), Bytes<kRun>::at(from[0], x, y + 1)},
        chroma(Bytes<kRun>::at(from[1], x, y)) {}

  __device__ Pixel at(int x, int y) const { return {luma[y][x], chroma[x & ~1], chroma[x | 1]}; }

  Bytes<kRun> luma[2];
  Bytes<kRun> chroma;
};

/// The same, as a JPEG decoder gives them.
struct PackedRun {
  static bool suits(const Channels& from) {
    return is_aligned(from[0], 3, 0) && follows(from[1], from[0], 1) &&
           follows(from[2], from[0], 2);
  }

  __device__ PackedRun(const Channels& from, int x, int y)
      : rows{Bytes<3 * kRun>::at(from[0], x, y), Bytes<3 * kRun>::at(from[0], x, y + 1)} {}

  __device__ Pixel at(int x, int y) const {
    return {rows[y][3 * x], rows[y][3 * x + 1], rows[y][3 * x + 2]};
  }

  Bytes<3 * kRun> rows[2];
};

// The same result, with a sixth of the loads and stores.
template <class Run>
__global__ void convert_runs(const __grid_constant__ Jobs jobs) {
  const ConvertJob& job = jobs[blockIdx.z];
  const int x = kRun * (blockIdx.x * kBlockWidth + threadIdx.x);
  const int y = 2 * (blockIdx.y * kBlockHeight + threadIdx.y);
  if (x >= job.target.size.width || y >= job.target.size.height) {
    return;
  }
  const Run run(job.source.view.channels, x, y);

  Bytes<kRun> new_luma[2];
  Bytes<kRun / 2> blue;
  Bytes<kRun / 2> red;
#pragma unroll
  for (int left = 0; left < kRun; left += 2) {
    const std::array pixels{run.at(left, 0), run.at(left + 1, 0), run.at(left, 1),
                            run.at(left + 1, 1)};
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

template <class Run>
bool is_in_runs(const ConvertJob& job) {
  const auto& to = job.target.channels;
  const Size size = job.target.size;
  return job.source.view.size == size && size.width % kRun == 0 && size.height % 2 == 0 &&
         Run::suits(job.source.view.channels) && is_aligned(to[0], 1, 0) &&
         is_aligned(to[1], 1, 1) && is_aligned(to[2], 1, 1);
}

auto kernel_for(const Jobs& jobs) {
  if (std::all_of(jobs.begin(), jobs.end(), is_in_runs<Nv12Run>)) {
    return convert_runs<Nv12Run>;
  }
  return std::all_of(jobs.begin(), jobs.end(), is_in_runs<PackedRun>) ? convert_runs<PackedRun>
                                                                      : convert_any;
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
      const auto kernel = kernel_for(chunk);
      const dim3 grid(divide_up(largest.width, (kernel == convert_any ? 2 : kRun) * kBlockWidth),
                      divide_up(largest.height, 2 * kBlockHeight), chunk.size);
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
