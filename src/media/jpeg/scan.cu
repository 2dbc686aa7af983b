#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>

#include "core/cuda/cuda_support.hpp"
#include "media/jpeg/scan.hpp"

// One kernel takes an image from samples to bytes, with nothing in device memory between. A thread
// has one block. The threads of a warp have the same blocks of neighbouring units.

namespace zerohop::jpeg {
namespace {

constexpr int kThreads = kIntervalUnits * kUnitBlocks;
constexpr int kWordBits = 32;
constexpr std::uint8_t kMarker = 0xFF;
constexpr int kMarkerBytes = 2;

using PrefixSum = cub::BlockScan<int, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
using Sum = cub::BlockReduce<std::uint64_t, kThreads>;

/// What an interval's threads share.
struct Interval {
  /// Its bits, each word's highest first, before any byte is stuffed.
  std::uint32_t words[kThreads * kMostBlockBits / kWordBits + 1];
  std::int16_t coefficients[kBlockSamples * kThreads];
  /// Each block's bits, and then where they start, in the file's order.
  int places[kThreads];
  int number;
  std::uint64_t start;
  PrefixSum::TempStorage prefix_sum;
  Sum::TempStorage sum;

  __device__ std::uint8_t byte(int index) const { return words[index / 4] >> (24 - index % 4 * 8); }
};

/// Adds bits to words that were zero, and whose ends other threads share.
class BitWriter {
 public:
  __device__ BitWriter(std::uint32_t* words, int start)
      : word_(words + start / kWordBits), count_(start % kWordBits) {}

  __device__ void put(const Bits& bits) {
    held_ = held_ << bits.length | bits.value;
    count_ += bits.length;
    if (count_ >= kWordBits) {
      count_ -= kWordBits;
      atomicOr(word_++, static_cast<std::uint32_t>(held_ >> count_));
    }
  }

  __device__ void flush() {
    atomicOr(word_, static_cast<std::uint32_t>(held_ << (kWordBits - count_)));
  }

 private:
  std::uint32_t* word_;
  int count_;
  std::uint64_t held_ = 0;
};

/// The DC coefficient that this thread's is coded against.
__device__ int dc_before(const Interval& interval, int unit, int block) {
  const bool follows_in_unit = block > 0 && block < kLumaBlocks;
  if (follows_in_unit) {
    return interval.coefficients[(block - 1) * kIntervalUnits + unit];
  }
  const int last_of_plane = block == 0 ? kLumaBlocks - 1 : block;
  return unit == 0 ? 0 : interval.coefficients[last_of_plane * kIntervalUnits + unit - 1];
}

/// Fills the interval's words, and returns their length in bytes.
__device__ int code_interval(const Scan& scan, Interval& interval) {
  const int unit = threadIdx.x % kIntervalUnits;
  const int block = threadIdx.x / kIntervalUnits;
  const int unit_in_image = interval.number * kIntervalUnits + unit;
  const bool exists = unit_in_image < count_units(scan.image.size);
  const Tables& tables = scan.tables[block < kLumaBlocks ? 0 : 1];

  Coefficients coefficients{interval.coefficients + threadIdx.x, kThreads};
  if (exists) {
    Block samples = read_block(scan.image, unit_in_image, block);
    coefficients.take(samples, tables);
  }
  __syncthreads();

  // Coding twice, first for the length alone, is cheaper than keeping each block's bits.
  const int dc = exists ? dc_before(interval, unit, block) : 0;
  int length = 0;
  if (exists) {
    code_block(coefficients, dc, tables, [&length](const Bits& bits) { length += bits.length; });
  }
  int& place = interval.places[unit * kUnitBlocks + block];
  place = length;
  __syncthreads();
  int total = 0;
  PrefixSum(interval.prefix_sum)
      .ExclusiveSum(interval.places[threadIdx.x], interval.places[threadIdx.x], total);
  for (int word = threadIdx.x; word <= total / kWordBits; word += kThreads) {
    interval.words[word] = 0;
  }
  __syncthreads();

  if (exists) {
    BitWriter writer(interval.words, place);
    code_block(coefficients, dc, tables, [&writer](const Bits& bits) { writer.put(bits); });
    if (place + length == total) {
      const int spare = -total & 7;
      writer.put({(1U << spare) - 1, spare});
    }
    writer.flush();
  }
  __syncthreads();
  return divide_up(total, 8);
}

/// Tells later intervals this one's length, and waits for those of all before it.
__device__ std::uint64_t find_start(const Scan& scan, Interval& interval, unsigned bytes) {
  using SharedReceipt = cuda::atomic_ref<Receipt, cuda::thread_scope_device>;
  if (threadIdx.x == 0) {
    SharedReceipt(scan.receipts[interval.number])
        .store({scan.launch, bytes}, cuda::memory_order_relaxed);
  }
  std::uint64_t before = 0;
  for (int earlier = threadIdx.x; earlier < interval.number;) {
    const Receipt receipt = SharedReceipt(scan.receipts[earlier]).load(cuda::memory_order_relaxed);
    if (receipt.launch == scan.launch) {
      before += receipt.bytes;
      earlier += kThreads;
    }
  }
  before = Sum(interval.sum).Sum(before);
  if (threadIdx.x == 0) {
    interval.start = before;
  }
  __syncthreads();
  return interval.start;
}

/// Copies the bytes out with a zero after each that looks like a marker, and ends with a marker.
__device__ void write_interval(const Scan& scan, Interval& interval, int bytes) {
  constexpr std::uint8_t kFirstRestart = 0xD0;
  constexpr int kRestarts = 8;
  constexpr std::uint8_t kEndOfImage = 0xD9;

  const int share = divide_up(bytes, kThreads);
  const int first = min(static_cast<int>(threadIdx.x) * share, bytes);
  const int end = min(first + share, bytes);
  int zeros = 0;
  for (int index = first; index < end; ++index) {
    zeros += interval.byte(index) == kMarker ? 1 : 0;
  }
  int zeros_before = 0;
  int all_zeros = 0;
  PrefixSum(interval.prefix_sum).ExclusiveSum(zeros, zeros_before, all_zeros);

  const int size = bytes + all_zeros + kMarkerBytes;
  const std::uint64_t start = find_start(scan, interval, size);
  const bool is_last = interval.number == gridDim.x - 1;
  if (is_last && threadIdx.x == 0) {
    scan.ledger->bytes = start + size;
  }
  if (start + size > scan.capacity) {
    return;
  }

  std::uint8_t* to = scan.output + start + first + zeros_before;
  for (int index = first; index < end; ++index) {
    *to++ = interval.byte(index);
    if (interval.byte(index) == kMarker) {
      *to++ = 0;
    }
  }
  if (threadIdx.x == kThreads - 1) {
    to[0] = kMarker;
    to[1] = is_last ? kEndOfImage : kFirstRestart + interval.number % kRestarts;
  }
}

__global__ void __launch_bounds__(kThreads) encode_scan(const __grid_constant__ Scan scan) {
  __shared__ Interval interval;
  // Taken in the order in which thread blocks start, so none waits for one that cannot start.
  if (threadIdx.x == 0) {
    interval.number = atomicInc(&scan.ledger->next_interval, gridDim.x - 1);
  }
  __syncthreads();
  write_interval(scan, interval, code_interval(scan, interval));
}

}  // namespace

void launch_scan(const Scan& scan, cudaStream_t stream) {
  encode_scan<<<count_intervals(scan.image.size), kThreads, 0, stream>>>(scan);
  check_launch("encode a JPEG");
}

}  // namespace zerohop::jpeg
