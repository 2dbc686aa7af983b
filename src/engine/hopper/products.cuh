#pragma once

#include <cstdint>
#include <type_traits>

// The tensor cores' instruction names each of a thread's sums, so it is spelt out for each width.

namespace zerohop::native::hopper {

/// Starts sums += pixels * weights, for 64 pixels and 2 * Count filters, over 32 bytes of depth.
/// Float sums take halves, and integer ones take signed bytes.
template <class Sum, int Count>
__device__ void start_product(Sum (&sums)[Count], std::uint64_t pixels, std::uint64_t weights);

// clang-format off
#define ZEROHOP_EIGHT(kind, at) \
  kind(sums[at]), kind(sums[at + 1]), kind(sums[at + 2]), kind(sums[at + 3]), \
  kind(sums[at + 4]), kind(sums[at + 5]), kind(sums[at + 6]), kind(sums[at + 7])
#define ZEROHOP_SUMS_16(kind) ZEROHOP_EIGHT(kind, 0)
#define ZEROHOP_SUMS_32(kind) ZEROHOP_SUMS_16(kind), ZEROHOP_EIGHT(kind, 8)
#define ZEROHOP_SUMS_48(kind) ZEROHOP_SUMS_32(kind), ZEROHOP_EIGHT(kind, 16)
#define ZEROHOP_SUMS_64(kind) ZEROHOP_SUMS_48(kind), ZEROHOP_EIGHT(kind, 24)
#define ZEROHOP_SUMS_80(kind) ZEROHOP_SUMS_64(kind), ZEROHOP_EIGHT(kind, 32)
#define ZEROHOP_SUMS_96(kind) ZEROHOP_SUMS_80(kind), ZEROHOP_EIGHT(kind, 40)
#define ZEROHOP_SUMS_112(kind) ZEROHOP_SUMS_96(kind), ZEROHOP_EIGHT(kind, 48)
#define ZEROHOP_SUMS_128(kind) ZEROHOP_SUMS_112(kind), ZEROHOP_EIGHT(kind, 56)
#define ZEROHOP_SUMS_144(kind) ZEROHOP_SUMS_128(kind), ZEROHOP_EIGHT(kind, 64)
#define ZEROHOP_SUMS_160(kind) ZEROHOP_SUMS_144(kind), ZEROHOP_EIGHT(kind, 72)
#define ZEROHOP_SUMS_176(kind) ZEROHOP_SUMS_160(kind), ZEROHOP_EIGHT(kind, 80)
#define ZEROHOP_SUMS_192(kind) ZEROHOP_SUMS_176(kind), ZEROHOP_EIGHT(kind, 88)

#define ZEROHOP_NAMES_16 "%2, %3, %4, %5, %6, %7, %8, %9"
#define ZEROHOP_NAMES_32 ZEROHOP_NAMES_16 ", %10, %11, %12, %13, %14, %15, %16, %17"
#define ZEROHOP_NAMES_48 ZEROHOP_NAMES_32 ", %18, %19, %20, %21, %22, %23, %24, %25"
#define ZEROHOP_NAMES_64 ZEROHOP_NAMES_48 ", %26, %27, %28, %29, %30, %31, %32, %33"
#define ZEROHOP_NAMES_80 ZEROHOP_NAMES_64 ", %34, %35, %36, %37, %38, %39, %40, %41"
#define ZEROHOP_NAMES_96 ZEROHOP_NAMES_80 ", %42, %43, %44, %45, %46, %47, %48, %49"
#define ZEROHOP_NAMES_112 ZEROHOP_NAMES_96 ", %50, %51, %52, %53, %54, %55, %56, %57"
#define ZEROHOP_NAMES_128 ZEROHOP_NAMES_112 ", %58, %59, %60, %61, %62, %63, %64, %65"
#define ZEROHOP_NAMES_144 ZEROHOP_NAMES_128 ", %66, %67, %68, %69, %70, %71, %72, %73"
#define ZEROHOP_NAMES_160 ZEROHOP_NAMES_144 ", %74, %75, %76, %77, %78, %79, %80, %81"
#define ZEROHOP_NAMES_176 ZEROHOP_NAMES_160 ", %82, %83, %84, %85, %86, %87, %88, %89"
#define ZEROHOP_NAMES_192 ZEROHOP_NAMES_176 ", %90, %91, %92, %93, %94, %95, %96, %97"

// The first two operands are only read. As outputs they are numbered before the sums.
#define ZEROHOP_PRODUCT(filters, Sum, kind, types, modifiers) \
  template <> \
  __device__ __forceinline__ void start_product( \
      Sum (&sums)[filters / 2], std::uint64_t pixels, std::uint64_t weights) { \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #filters types \
                 " {" ZEROHOP_NAMES_##filters "}, %0, %1, 1" modifiers ";" \
                 : "+l"(pixels), "+l"(weights), ZEROHOP_SUMS_##filters(kind)); \
  }

#define ZEROHOP_PRODUCTS(filters) \
  ZEROHOP_PRODUCT(filters, float, "+f", "k16.f32.f16.f16", ", 1, 1, 0, 0") \
  ZEROHOP_PRODUCT(filters, int, "+r", "k32.s32.s8.s8", "")

ZEROHOP_PRODUCTS(16)
ZEROHOP_PRODUCTS(32)
ZEROHOP_PRODUCTS(48)
ZEROHOP_PRODUCTS(64)
ZEROHOP_PRODUCTS(80)
ZEROHOP_PRODUCTS(96)
ZEROHOP_PRODUCTS(128)
ZEROHOP_PRODUCTS(144)
ZEROHOP_PRODUCTS(192)
// clang-format on

/// Keeps the compiler from moving its own use of the sums to where the tensor cores have them.
template <class Sum, int Count>
__device__ __forceinline__ void pin(Sum (&sums)[Count]) {
#pragma unroll
  for (Sum& sum : sums) {
    if constexpr (std::is_same_v<Sum, float>) {
      asm volatile("" : "+f"(sum)::"memory");
    } else {
      asm volatile("" : "+r"(sum)::"memory");
    }
  }
}

}  // namespace zerohop::native::hopper
