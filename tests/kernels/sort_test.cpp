#include <algorithm>
#include <numeric>
#include <random>

#include "core/implementations.hpp"
#include "kernels/sort/sorter.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

class Sorting : public DeviceTest {
 protected:
  template <class T>
  std::vector<T> download_from(const T* values, int count) const {
    const Memory memory = device().memory_for(Purpose::Device);
    return download<T>(borrowed(values, count * sizeof(T), memory));
  }
};

TEST_P(Sorting, IsStableForKeysOfAnyWidth) {
  const auto sorter = make_on<Sorter>(queue());
  std::mt19937 random(1);
  for (const int count : {1, 1000, 70000, 33}) {
    for (const std::uint32_t highest : {0U, 5U, 2048U, 1U << 22, ~0U}) {
      std::vector<std::uint32_t> keys(count);
      std::uniform_int_distribution<std::uint32_t> any(0, highest);
      std::ranges::generate(keys, [&] { return any(random); });
      std::vector<int> origins(count);
      std::iota(origins.begin(), origins.end(), 0);
      std::ranges::stable_sort(origins, {}, [&](int index) { return keys[index]; });

      const Buffer given = upload(keys);
      const SortedKeys sorted = sorter->sort(given.as<std::uint32_t>(), count, highest);
      std::ranges::sort(keys);
      EXPECT_EQ(download_from(sorted.keys, count), keys);
      EXPECT_EQ(download_from(sorted.origins, count), origins);
    }
  }
}

TEST_P(Sorting, SumsTheEarlierValues) {
  std::vector<int> values(50000);
  std::ranges::generate(values, [random = std::mt19937(2)]() mutable { return random() % 5; });
  const Buffer given = upload(values);
  const auto sorter = make_on<Sorter>(queue());
  sorter->sum_earlier(given.as<int>(), static_cast<int>(values.size()));
  std::vector<int> sums(values.size());
  std::exclusive_scan(values.begin(), values.end(), sums.begin(), 0);
  EXPECT_EQ(download<int>(given), sums);
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Sorting);

}  // namespace
}  // namespace zerohop::testing
