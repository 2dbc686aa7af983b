#include <cstring>
#include <limits>
#include <random>

#include "core/cpu_device.hpp"
#include "core/image_layout.hpp"
#include "core/implementations.hpp"
#include "kernels/draw/painter.hpp"
#include "support/devices.hpp"
#include "support/images.hpp"

namespace zerohop::testing {
namespace {

constexpr std::uint8_t kBackground = 7;

Image paint(Queue& queue, Size size, const std::vector<Object>& objects,
            const Viewport& viewport = {}) {
  const Buffer blank = Buffer::allocate(yuv420_bytes(size));
  std::memset(blank.data(), kBackground, blank.size());
  const Image canvas = on_device(queue, yuv420_image(blank, size, kJpegColor));

  const int count = static_cast<int>(objects.size());
  const Buffer host_list = Buffer::allocate(ObjectList::bytes_for(count));
  *ObjectList::in(host_list).header = {.count = count};
  std::ranges::copy(objects, ObjectList::in(host_list).items);
  const Buffer list = queue.upload({host_list.data(), host_list.size()});

  const std::vector<std::string> labels{"person", "Größe ψ", "", std::string(500, 'W')};
  const Atlas atlas = Atlas::draw(queue, labels, text_size_for(size));
  const PaintJob job{canvas.view(), ObjectList::in(list), atlas.view, viewport};
  const auto painter = make_on<Painter>(queue);
  painter->enqueue({&job, 1});
  return on_host(queue, canvas);
}

/// The pixels of a rectangle whose luma `matches`.
template <class Predicate>
int count_in(const Image& image, const Box& area, const Predicate& matches) {
  int count = 0;
  for (int y = static_cast<int>(area.y1); y < static_cast<int>(area.y2); ++y) {
    for (int x = static_cast<int>(area.x1); x < static_cast<int>(area.x2); ++x) {
      count += matches(image.view().channels[0].at(x, y)) ? 1 : 0;
    }
  }
  return count;
}

int painted_in(const Image& image, const Box& area) {
  return count_in(image, area, [](int luma) { return luma != kBackground; });
}

using Draw = DeviceTest;

TEST_P(Draw, OutlinesTheBoxAndWritesALabelAboveIt) {
  const Box box{100, 60, 200, 160};
  const Image image = paint(queue(), {320, 240}, {{box, 0.9F, 0}});

  EXPECT_EQ(painted_in(image, box), 100 * 100 - 96 * 96);
  EXPECT_EQ(painted_in(image, {0, 60, 320, 240}), painted_in(image, box));
  EXPECT_EQ(painted_in(image, {0, 0, 100, 60}), 0);
  EXPECT_GT(count_in(image, {100, 44, 200, 60}, [](int luma) { return luma > 220; }), 40);
}

TEST_P(Draw, PlacesBoxesByTheRegionThatTheCanvasShows) {
  const Size size{320, 240};
  const Object inside{{1200, 530, 1400, 580}, 0.9F, 0};
  const Object outside{{10, 530, 900, 580}, 0.9F, 0};
  const Image image =
      paint(queue(), size, {inside, outside}, Viewport::of({1000, 500, 1640, 620}, size));
  EXPECT_TRUE(values_of(image) ==
              values_of(paint(queue(), size, {{{100, 60, 200, 160}, 0.9F, 0}})));
}

TEST_P(Draw, KeepsALabelInsideThePicture) {
  const auto label_area = [&](const Box& box) {
    const Image image = paint(queue(), {320, 240}, {{box, 0.9F, 0, 12}});
    return count_in(image, {0, 0, 320, 240}, [](int luma) { return luma > 16 && luma < 100; });
  };
  const int ink_in_the_open = label_area({100, 100, 110, 150});
  EXPECT_GT(ink_in_the_open, 40);
  EXPECT_EQ(label_area({310, 0, 320, 50}), ink_in_the_open);
}

TEST_P(Draw, DashesAPredictedBox) {
  const Box box{100, 60, 200, 160};
  const Image image = paint(queue(), {320, 240}, {{box, 0.9F, 0, 1, true}});
  EXPECT_NEAR(painted_in(image, box), (100 * 100 - 96 * 96) / 2.0, 40);
}

TEST_P(Draw, GivesTheCpusPictureForAWildCrowd) {
  std::mt19937 random(5);
  std::uniform_real_distribution<float> position(-100, 900);
  std::vector<Object> objects;
  for (int index = 0; index < 300; ++index) {
    const float x = position(random);
    const float y = position(random);
    objects.push_back({{x, y, x + position(random) / 3, y + position(random) / 3},
                       position(random) / 700,
                       index % 7 - 1,
                       index % 3 == 0 ? 0 : index * index * index,
                       index % 5 == 0});
  }
  const float nan = std::numeric_limits<float>::quiet_NaN();
  const int largest = std::numeric_limits<int>::max();
  objects.push_back({{nan, -1e30F, 1e30F, 50}, nan, largest, largest});

  const auto cpu = open_cpu();
  const auto cpu_queue = cpu->make_queue(Priority::Normal);
  for (const Size size : {Size{1281, 1001}, Size{640, 360}, Size{3, 1}}) {
    EXPECT_TRUE(values_of(paint(queue(), size, objects)) ==
                values_of(paint(*cpu_queue, size, objects)))
        << size.width;
  }
}

ZEROHOP_TEST_ON_EVERY_DEVICE(Draw);

}  // namespace
}  // namespace zerohop::testing
