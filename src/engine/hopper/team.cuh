#pragma once

#include <cstdint>

#include "engine/hopper/products.cuh"
#include "engine/hopper/results.cuh"
#include "engine/hopper/shared_memory.cuh"

namespace zerohop::native::hopper {

/// One thread's part in a team.
template <class Sum, int Filters, int Blocks>
class Team : public SharedMemory {
 public:
  __device__ Team(const SharedMemory& memory, const Arguments& arguments)
      : SharedMemory(memory), arguments_(arguments), schedule_(arguments.schedule) {}

  /// Clears the sums, and starts the residual on its way to the cache.
  __device__ void prepare(int tile) {
#pragma unroll
    for (int index = 0; index < Blocks * Filters / 2; ++index) {
      sums_[index / (Filters / 2)][index % (Filters / 2)] = 0;
    }
    pin_sums();
    const Images& residual = arguments_.residual;
    const auto prefetch = [](int /*block*/, int /*row*/, int /*column*/, auto /*width*/,
                             const void* at, bool exists) {
      if (exists) {
        asm volatile("prefetch.L2 [%0];" ::"l"(at));
      }
    };
    if (residual.format.is_quantised()) {
      Share<Filters, Blocks>(schedule_, tile)
          .template for_each_run<std::int8_t>(residual, prefetch);
    } else if (residual.data != nullptr) {
      Share<Filters, Blocks>(schedule_, tile).template for_each_run<__half>(residual, prefetch);
    }
  }

  /// `pixels` and `weights` are addresses in atoms.
  __device__ void start_step(int pixels, int weights, int products) {
    // With a loop here the compiler makes a group of each product, and awaiting drains them all.
    if (products == 2) {
      start_group<2>(pixels, weights);
    } else if (products == 4) {
      start_group<4>(pixels, weights);
    } else if (products == 3) {
      start_group<3>(pixels, weights);
    } else {
      start_group<1>(pixels, weights);
    }
  }

  template <int Left>
  __device__ void await_steps() const {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Left) : "memory");
  }

  __device__ void finish(int tile) {
    // Any sooner, and the next step's idle workers would keep other branches off the GPU.
    if (tile + schedule_.workers >= schedule_.tiles) {
      asm volatile("griddepcontrol.launch_dependents;");
    }
    pin_sums();
    Results<Filters, Blocks> results(arguments_, tile, sums_);
    with_activation(arguments_.activation, [&](auto activation) {
      results.template activate<decltype(activation)::value>();
    });
    if (arguments_.residual.format.is_quantised()) {
      results.template add_residual<std::int8_t>();
    } else if (arguments_.residual.data != nullptr) {
      results.template add_residual<__half>();
    }
    if (arguments_.rectifies_sum) {
      results.template activate<Function::Relu>();
    }
    if (arguments_.output.format.is_quantised()) {
      results.template store<std::int8_t>();
    } else {
      results.template store<__half>();
    }
  }

 private:
  template <int Products>
  __device__ void start_group(int pixels, int weights) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int index = 0; index < Products * Blocks; ++index) {
      const int block = index % Blocks;
      const int depth = index / Blocks * (kProductBytes / kAtomBytes);
      start_product(
          sums_[block],
          descriptor(schedule_.pixel_rows, pixels + schedule_.block_shifts[block] + depth),
          descriptor(schedule_.weight_rows, weights + depth));
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  __device__ void pin_sums() {
#pragma unroll
    for (int block = 0; block < Blocks; ++block) {
      pin(sums_[block]);
    }
  }

  __device__ std::uint64_t descriptor(std::uint32_t rows, int atoms) const {
    // Swizzled rows have no leading offset, but it is set to one.
    constexpr std::uint32_t kLeadingOffset = 1U << 16U;
    constexpr std::uint32_t kAddressBits = 0x3FFFF;
    return std::uint64_t{rows} << 32U |
           (kLeadingOffset + (start() & kAddressBits) / kAtomBytes + atoms);
  }

  const Arguments& arguments_;
  const Schedule& schedule_;
  Sum sums_[Blocks][Filters / 2];
};

}  // namespace zerohop::native::hopper
