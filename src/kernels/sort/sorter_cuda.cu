#include <bit>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "core/cuda/cuda_support.hpp"
#include "core/device_array.hpp"
#include "core/implementations.hpp"
#include "kernels/sort/sorter.hpp"

namespace zerohop {
namespace {

constexpr int kThreads = 256;

__global__ void count_up(int* numbers, int count) {
  const int index = static_cast<int>(blockIdx.x * kThreads + threadIdx.x);
  if (index < count) {
    numbers[index] = index;
  }
}

class CudaSorter final : public Sorter {
 public:
  CudaSorter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  SortedKeys sort(const std::uint32_t* keys, int count, std::uint32_t highest) override {
    std::uint32_t* const sorted = keys_.reserve(queue_, count);
    int* const origins = origins_.reserve(queue_, count);
    const int* const numbers = numbers_below(count);
    const int bits = static_cast<int>(std::bit_width(highest | 1U));
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted, numbers, origins, count,
                                             0, bits, stream_of(queue_));
    });
    return {sorted, origins, count};
  }

  void sum_earlier(int* values, int count) override {
    with_scratch([&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, count,
                                           stream_of(queue_));
    });
  }

 private:
  /// Given no scratch memory, CUB only says how much it needs.
  template <class Call>
  void with_scratch(const Call& call) {
    std::size_t bytes = 0;
    check(call(nullptr, bytes), "plan a sort");
    check(call(scratch_.reserve(queue_, bytes), bytes), "sort");
  }

  const int* numbers_below(int count) {
    int* const numbers = numbers_.reserve(queue_, count);
    if (count > numbered_) {
      numbered_ = count;
      count_up<<<divide_up(count, kThreads), kThreads, 0, stream_of(queue_)>>>(numbers, count);
      check_launch("number some keys");
    }
    return numbers;
  }

  Queue& queue_;
  DeviceArray<std::uint32_t> keys_;
  DeviceArray<int> origins_;
  DeviceArray<int> numbers_;
  int numbered_ = 0;
  DeviceArray<std::byte> scratch_;
};

const Provide<Sorter, CudaSorter> kProvided(DeviceKind::Cuda);

}  // namespace
}  // namespace zerohop
