#include <numeric>

#include <gmock/gmock.h>

#include "core/implementations.hpp"
#include "kernels/rearrange/rearranger.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using ::testing::ElementsAre;

class Rearranging : public DeviceTest {
 protected:
  void copy(const Tensor& from, const Tensor& to) const {
    make_on<Rearranger>(queue())->enqueue(from, to);
    queue().synchronize();
  }
};
ZEROHOP_TEST_ON_EVERY_DEVICE(Rearranging);

TEST_P(Rearranging, FillsOneItemOfPaddedHalvesAndReadsItBack) {
  // Two items, each of three channels padded to four, and of more pixels than a block has threads.
  constexpr int kPixels = 300;
  const Shape shape{1, 3, kPixels};
  std::vector<float> values(shape.elements());
  std::iota(values.begin(), values.end(), 0);
  const Tensor batch(upload(std::vector<Half>(std::size_t{8} * kPixels, Half(-1))),
                     DataType::Float16, {2, 3, kPixels}, {4 * kPixels, 1, 4});
  copy({upload(values), DataType::Float32, shape}, item_of(batch, 1));

  const std::vector<Half> stored = download<Half>(batch.buffer());
  for (int index = 0; index < 8 * kPixels; ++index) {
    const bool is_written = index >= 4 * kPixels && index % 4 < 3;
    const int expected = is_written ? index % 4 * kPixels + index / 4 - kPixels : -1;
    ASSERT_EQ(static_cast<float>(stored[index]), expected) << index;
  }

  const Buffer wide = upload(std::vector<double>(values.size()));
  copy(item_of(batch, 1), {wide, DataType::Float64, shape});
  EXPECT_EQ(download<double>(wide), std::vector<double>(values.begin(), values.end()));
}

TEST_P(Rearranging, KeepsEveryBitOfAnEqualType) {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
  const Buffer source = upload(std::vector<std::int64_t>{kLarge, 2, 3, 4});
  const Tensor target(upload(std::vector<std::int64_t>(4)), DataType::Int64, {2, 2});
  copy({source, DataType::Int64, {2, 2}, {1, 2}}, target);
  EXPECT_THAT(download<std::int64_t>(target.buffer()), ElementsAre(kLarge, 3, 2, 4));
  copy({source, DataType::Int64, {2, 2}}, target);
  EXPECT_THAT(download<std::int64_t>(target.buffer()), ElementsAre(kLarge, 2, 3, 4));
}

}  // namespace
}  // namespace zerohop::testing
