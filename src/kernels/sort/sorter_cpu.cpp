#include <array>
#include <bit>
#include <numeric>
#include <utility>

#include "core/device_array.hpp"
#include "core/implementations.hpp"
#include "kernels/sort/sorter.hpp"

namespace zerohop {
namespace {

constexpr int kDigitBits = 11;
constexpr std::uint32_t kDigitMask = (1U << kDigitBits) - 1;

/// One pass of a radix sort. Null origins stand for 0, 1, 2 and so on.
void sort_by_digit(const SortedKeys& from, int shift, std::uint32_t* keys, int* origins) {
  std::array<int, kDigitMask + 1> places{};
  for (int index = 0; index < from.count; ++index) {
    ++places[from.keys[index] >> shift & kDigitMask];
  }
  std::exclusive_scan(places.begin(), places.end(), places.begin(), 0);
  for (int index = 0; index < from.count; ++index) {
    const int place = places[from.keys[index] >> shift & kDigitMask]++;
    keys[place] = from.keys[index];
    origins[place] = from.origins != nullptr ? from.origins[index] : index;
  }
}

class CpuSorter final : public Sorter {
 public:
  CpuSorter(Queue& queue, const Config& /*config*/) : queue_(queue) {}

  SortedKeys sort(const std::uint32_t* keys, int count, std::uint32_t highest) override {
    const int passes = divide_up(static_cast<int>(std::bit_width(highest | 1U)), kDigitBits);
    SortedKeys sorted{keys, nullptr, count};
    for (int pass = 0; pass < passes; ++pass) {
      std::uint32_t* const next_keys = keys_[pass % 2].reserve(queue_, count);
      int* const next_origins = origins_[pass % 2].reserve(queue_, count);
      queue_.submit([=] { sort_by_digit(sorted, pass * kDigitBits, next_keys, next_origins); });
      sorted = {next_keys, next_origins, count};
    }
    return sorted;
  }

  void sum_earlier(int* values, int count) override {
    queue_.submit([=] {
      int sum = 0;
      for (int index = 0; index < count; ++index) {
        const int value = std::exchange(values[index], sum);
        sum += value;
      }
    });
  }

 private:
  Queue& queue_;
  std::array<DeviceArray<std::uint32_t>, 2> keys_;
  std::array<DeviceArray<int>, 2> origins_;
};

const Provide<Sorter, CpuSorter> kProvided(DeviceKind::Cpu);

}  // namespace
}  // namespace zerohop
