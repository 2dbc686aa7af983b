#pragma once

#include <cstdint>

#include <cuda.h>

#include "engine/hopper/roles.hpp"

namespace zerohop::native::hopper {

/// A worker's barriers, and the copies into its rings.
class SharedMemory {
 public:
  __device__ explicit SharedMemory(const Schedule& schedule) {
    // Swizzles go by address, so the rings start where their patterns do.
    extern __shared__ __align__(1024) std::byte memory[];
    start_ = static_cast<std::uint32_t>(__cvta_generic_to_shared(memory));
    barriers_ = start_ + schedule.barrier_start;
  }

  __device__ std::uint32_t start() const { return start_; }

  /// Every thread of the worker calls it.
  __device__ void set_up(const Schedule& schedule) const {
    if (const int barrier = threadIdx.x; barrier < schedule.barriers) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_of(barrier)),
                   "r"(arrivals_at(barrier)));
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
  }

  /// Returns once the barrier's lap of this parity is over. Each try sleeps for a moment, and after
  /// millions of them it traps: an error is better than a GPU that hangs.
  __device__ void wait(int barrier, int lap) const {
    asm volatile(
        "{ .reg .pred over, patient; .reg .u32 tries;\n"
        "  mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "  @over bra done;\n"
        "  mov.u32 tries, 0;\n"
        "again:\n"
        "  mbarrier.try_wait.parity.shared::cta.b64 over, [%0], %1;\n"
        "  @over bra done;\n"
        "  add.u32 tries, tries, 1;\n"
        "  setp.lt.u32 patient, tries, 0x1000000;\n"
        "  @patient bra again;\n"
        "  trap;\n"
        "done: }" ::"r"(address_of(barrier)),
        "r"(lap)
        : "memory");
  }

  /// One arrival for the warp.
  __device__ void arrive(int barrier) const {
    if (threadIdx.x % 32 == 0) {
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_of(barrier))
                   : "memory");
    }
  }

 protected:
  __device__ std::uint32_t address_of(int barrier) const { return barriers_ + 8 * barrier; }

 private:
  std::uint32_t start_;
  std::uint32_t barriers_;
};

class Loader : public SharedMemory {
 public:
  __device__ Loader(const SharedMemory& memory, const CUtensorMap& input, const std::byte* weights)
      : SharedMemory(memory), input_(input), weights_(weights) {}

  /// What lies outside the input arrives as zeros, which pads it.
  __device__ void copy_patch(const Origin& origin, int to, int bytes, int barrier) const {
    expect(bytes, barrier);
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(start() + to),
        "l"(&input_), "r"(origin.byte), "r"(origin.x), "r"(origin.y), "r"(origin.item),
        "r"(address_of(barrier))
        : "memory");
  }

  __device__ void copy_weights(int from, int to, int bytes, int barrier) const {
    expect(bytes, barrier);
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(start() + to),
        "l"(__cvta_generic_to_global(weights_ + from)), "r"(bytes), "r"(address_of(barrier))
        : "memory");
  }

 private:
  __device__ void expect(int bytes, int barrier) const {
    asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address_of(barrier)),
        "r"(bytes)
        : "memory");
  }

  const CUtensorMap& input_;
  const std::byte* weights_;
};

}  // namespace zerohop::native::hopper
