#pragma once

#include <cstdint>
#include <type_traits>

#include "engine/cuda/vectors.cuh"
#include "engine/hopper/launch.hpp"
#include "engine/hopper/packing.hpp"

namespace zerohop::native::hopper {

/// Where one thread's sums belong in a tile.
template <int Filters, int Blocks>
class Share {
 public:
  __device__ Share(const Schedule& schedule, int tile)
      : schedule_(schedule), tile_(schedule.corner_of(tile)) {}

  __device__ Corner place(int block, int row, int column) const {
    return place_of(schedule_, tile_, threadIdx.x, block, row, column, run_at(column, Filters));
  }

  /// Calls `visit(block, row, column, width, address, exists)` for each run of neighbouring
  /// filters. The width is an integral_constant.
  template <class Element, class Visit>
  __device__ void for_each_run(const Images& images, const Visit& visit) const {
    const Problem& problem = schedule_.problem;
#pragma unroll
    for (int index = 0; index < 2 * Blocks; ++index) {
      const auto visit_band = [&](int column, auto width) {
        const Corner at = place(index / 2, index % 2, column);
        Element* const pixel = images.at<Element>(at.item, at.y * problem.width + at.x);
        visit(index / 2, index % 2, column, width, pixel + at.filter, is_in_output(problem, at));
      };
#pragma unroll
      for (int band = 0; band < Filters / kBandFilters; ++band) {
        visit_band(band * kBandFilters, std::integral_constant<int, 8>());
      }
      if constexpr (Filters % kBandFilters != 0) {
        visit_band(Filters / kBandFilters * kBandFilters, std::integral_constant<int, 4>());
      }
    }
  }

 private:
  const Schedule& schedule_;
  Corner tile_;
};

/// Turns a thread's sums into the layer's output. Each pass takes all of them without a branch, so
/// that many loads and special functions are under way at once.
template <int Filters, int Blocks>
class Results {
 public:
  template <class Sum>
  __device__ Results(const Arguments& arguments, int tile, const Sum (&sums)[Blocks][Filters / 2])
      : arguments_(arguments), share_(arguments.schedule, tile) {
#pragma unroll
    for (int column = 0; column < Filters; column += kBandFilters) {
#pragma unroll
      for (int place = 0; place < run_at(column, Filters); place += 4) {
        add_biases(sums, column, place);
      }
    }
  }

  template <Function kActivation>
  __device__ void activate() {
#pragma unroll
    for (int index = 0; index < Blocks * Filters / 2; ++index) {
      float& value = values_[index / (Filters / 2)][index % (Filters / 2)];
      value = native::activate(kActivation, value);
    }
  }

  template <class Element>
  __device__ void add_residual() {
    const Images& residual = arguments_.residual;
    share_.template for_each_run<Element>(
        residual, [&](int block, int row, int column, auto width, const Element* at, bool exists) {
          using Bits = Word<width() * sizeof(Element)>;
          const Bits bits = exists ? *reinterpret_cast<const Bits*>(at) : Bits{};
          const auto added =
              load<width()>(reinterpret_cast<const Element*>(&bits), residual.format.coding);
#pragma unroll
          for (int place = 0; place < width(); ++place) {
            values_[block][sum_index(column, place, row)] += added[place];
          }
        });
  }

  template <class Element>
  __device__ void store() const {
    const Images& output = arguments_.output;
    share_.template for_each_run<Element>(
        output, [&](int block, int row, int column, auto width, Element* at, bool exists) {
          Floats<width()> run;
#pragma unroll
          for (int place = 0; place < width(); ++place) {
            run[place] = values_[block][sum_index(column, place, row)];
          }
          if (exists) {
            native::store(run, at, output.format.coding);
          }
        });
  }

 private:
  /// For four filters, from this place of a band's run.
  template <class Sum>
  __device__ void add_biases(const Sum (&sums)[Blocks][Filters / 2], int column, int place) {
    constexpr bool kIsInteger = std::is_same_v<Sum, int>;
    const int filter = share_.place(0, 0, column).filter + place;
    const Floats<4> biases = load<4>(arguments_.biases + filter);
    const Floats<4> factors = kIsInteger ? load<4>(arguments_.factors + filter) : Floats<4>{};
#pragma unroll
    for (int index = 0; index < Blocks * 8; ++index) {
      const int lane = index % 4;
      const int at = sum_index(column, place + lane, index / 4 % 2);
      const auto sum = static_cast<float>(sums[index / 8][at]);
      values_[index / 8][at] =
          kIsInteger ? fmaf(sum, factors[lane], biases[lane]) : sum + biases[lane];
    }
  }

  const Arguments& arguments_;
  Share<Filters, Blocks> share_;
  float values_[Blocks][Filters / 2];
};

}  // namespace zerohop::native::hopper
