#include <random>

#include <gmock/gmock.h>

#include "kernels/tiles/merge_tiles.hpp"
#include "support/devices.hpp"

namespace zerohop::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

constexpr int kMostObjects = 40;

class Tiles : public DeviceTest {
 protected:
  /// A perfect detector sees the objects in each tile, as far as that shows them.
  std::vector<Box> merged(const Tiling& tiling, const std::vector<Box>& boxes,
                          std::mt19937& random) {
    ResultSlots slots{nullptr, tiling.views(), kMostObjects};
    const Buffer host = Buffer::allocate(slots.slots * slots.slot_bytes());
    slots.data = host.data();
    constexpr int kFirstSlot = 3;
    for (int view = 0; view < tiling.views(); ++view) {
      const ObjectList list = slots[kFirstSlot + view].objects;
      *list.header = {.confidence = 0.25F};
      for (const Box& box : boxes) {
        if (view > 0 && !apart(box, tiling.view(view))) {
          list.items[list.header->count++] = {intersection(box, tiling.view(view)),
                                              std::uniform_real_distribution(0.3F, 1.0F)(random)};
        }
      }
    }
    const Buffer ring = to_device(host);
    slots.data = ring.data();
    const std::size_t most = static_cast<std::size_t>(tiling.views()) * kMostObjects;
    const Buffer pieces = device().allocate(most * sizeof(MergeTiles::Piece), Purpose::Device);
    const Buffer lists = device().allocate(2 * most * sizeof(int), Purpose::Device);
    const Buffer output = device().allocate(ObjectList::bytes_for(kMostObjects), Purpose::Device);
    const MergeTiles job{.tiling = tiling,
                         .ring = slots,
                         .first_slot = kFirstSlot,
                         .pieces = pieces.as<MergeTiles::Piece>(),
                         .list = lists.as<int>(),
                         .order = lists.as<int>() + most,
                         .objects = ObjectList::in(output)};
    make_on<Teams<MergeTiles>>(queue())->enqueue({&job, 1});

    const Buffer result = to_host(output);
    std::vector<Box> found;
    const ObjectList list = ObjectList::in(result);
    for (const Object& object : list.objects()) {
      found.push_back(object.box);
    }
    return found;
  }
};
ZEROHOP_TEST_ON(Tiles, "cpu", "cuda");

TEST_P(Tiles, EachObjectComesOutOnceAndWholeWhateverSeamsCrossIt) {
  std::mt19937 random(1);
  const auto whole = [&](int least, int most) {
    return static_cast<float>(std::uniform_int_distribution(least, most)(random));
  };
  for (int round = 0; round < 60; ++round) {
    const Box frame{0, 0, whole(300, 900), whole(150, 600)};
    std::vector<Box> boxes;
    for (int tries = 0; tries < kMostObjects; ++tries) {
      const Point corner{whole(0, 880), whole(0, 580)};
      const Box box{corner.x, corner.y, corner.x + whole(8, 350), corner.y + whole(8, 120)};
      if (intersection(box, frame) == box &&
          std::ranges::all_of(boxes, [&](const Box& other) { return apart(box, other); })) {
        boxes.push_back(box);
      }
    }
    EXPECT_THAT(merged(Tiling::of(frame, 200, 0.2F), boxes, random),
                UnorderedElementsAreArray(boxes))
        << round;
  }
}

TEST(Tiling, CoversTheFrameWithTheOverlapThatWasAskedFor) {
  for (int width = 100; width < 1500; width += 37) {
    const Tiling tiling = Tiling::of({0, 0, static_cast<float>(width), 100}, 200, 0.25F);
    EXPECT_EQ(tiling.views() == 1, width <= 200);
    for (int view = 2; view < tiling.views(); ++view) {
      EXPECT_GE(tiling.view(view - 1).x2 - tiling.view(view).x1, 48);
    }
    EXPECT_EQ(tiling.view(tiling.views() - 1).x2, width);
  }
}

}  // namespace
}  // namespace zerohop::testing
