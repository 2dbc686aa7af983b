#include "core/image_layout.hpp"
#include "support/checks.hpp"
#include "support/images.hpp"
#include "zerohop/sample.hpp"
#include "zerohop/tensor.hpp"

namespace zerohop::testing {
namespace {

TEST(Tensor, MustLieInsideItsBuffer) {
  const Buffer buffer = Buffer::allocate(24);
  const Tensor dense(buffer, DataType::Float32, {2, 3});
  EXPECT_EQ(dense.strides(), (Shape{3, 1}));
  EXPECT_TRUE(dense.is_dense());
  EXPECT_FALSE(Tensor(buffer, DataType::Float32, {3, 2}, {1, 3}).is_dense());

  EXPECT_THAT([&] { Tensor(buffer, DataType::Float32, {7}); }, fails_with("misconfig.bounds"));
  EXPECT_THAT([&] { Tensor(buffer, DataType::Float32, {2, 3}, {4, 1}); },
              fails_with("misconfig.bounds"));
  EXPECT_THAT([&] { Tensor(buffer, DataType::Float32, {2, -1}); }, fails_with("misconfig.bounds"));
  EXPECT_THAT([&] { buffer.slice(20, 5); }, fails_with("misconfig.bounds"));
}

TEST(Image, MustLieInsideItsBuffer) {
  EXPECT_EQ(Image::from_rgb(Buffer::allocate(18), {3, 2}).size(), (Size{3, 2}));
  EXPECT_THAT([] { Image::from_rgb(Buffer::allocate(17), {3, 2}); },
              fails_with("misconfig.bounds"));
  EXPECT_THAT([] { Image::from_rgb(Buffer::allocate(18), {0, 2}); },
              fails_with("misconfig.bounds"));
}

TEST(Image, TurnsUprightWithoutACopy) {
  const Image stored = noise_image(Layout::Nv12, {6, 4}, 1);
  const Image turned = upright(stored, {.transpose = true, .flip_x = true});

  ASSERT_EQ(turned.size(), (Size{4, 6}));
  for (int index = 0; index < 3; ++index) {
    // A quarter turn clockwise takes the bottom left corner to the top left.
    EXPECT_EQ(&turned.view().channels[index].at(0, 0), &stored.view().channels[index].at(0, 3));
    EXPECT_EQ(&turned.view().channels[index].at(3, 4), &stored.view().channels[index].at(4, 0));
  }
}

TEST(Sample, CanBeGivenPartOfItsOwnObjects) {
  Sample sample;
  sample.set_labels(std::make_shared<Labels>(Labels{"cat"}));
  sample.set_objects(std::vector<Object>{{.class_id = 5}, {.class_id = 0}});
  EXPECT_EQ(sample.label(sample.objects()[0]), "");

  sample.set_objects(sample.objects().last(1));
  ASSERT_EQ(sample.objects().size(), 1);
  EXPECT_EQ(sample.label(sample.objects()[0]), "cat");
  EXPECT_THAT([&] { sample.stream(); }, fails_with("misconfig.sample"));
}

}  // namespace
}  // namespace zerohop::testing
