#pragma once

#include <cstdint>

#include "core/arithmetic.hpp"

// What the cells of a job may do to an integer that they share. The order makes no difference to
// the result. On the CPU one thread works on all the cells that share one.

namespace zerohop {

ZEROHOP_SHARED void add_to(int& total, int amount) {
#ifdef __CUDA_ARCH__
  atomicAdd(&total, amount);
#else
  total += amount;
#endif
}

ZEROHOP_SHARED void raise_to(int& best, int offer) {
#ifdef __CUDA_ARCH__
  atomicMax(&best, offer);
#else
  best = offer > best ? offer : best;
#endif
}

ZEROHOP_SHARED void raise_to(std::uint64_t& best, std::uint64_t offer) {
#ifdef __CUDA_ARCH__
  atomicMax(reinterpret_cast<unsigned long long*>(&best), offer);
#else
  best = offer > best ? offer : best;
#endif
}

}  // namespace zerohop
