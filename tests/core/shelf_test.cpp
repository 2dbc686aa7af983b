#include "core/shelf.hpp"

#include <string>

#include <gtest/gtest.h>

namespace zerohop::testing {
namespace {

TEST(Shelf, LendsEachThingToOneUserAtATime) {
  Shelf<std::string, int> shelf(2);
  std::shared_ptr<int> first = shelf.adopt("a", 1);
  std::shared_ptr<int> copy = first;
  const int* const place = first.get();
  first.reset();
  EXPECT_EQ(shelf.take("a"), nullptr);

  copy.reset();
  EXPECT_EQ(shelf.take("b"), nullptr);
  const std::shared_ptr<int> again = shelf.take("a");
  EXPECT_EQ(again.get(), place);
  EXPECT_EQ(shelf.take("a"), nullptr);
}

TEST(Shelf, DestroysWhatHasBeenIdleTheLongest) {
  Shelf<int, std::shared_ptr<int>> shelf(2);
  const auto witness = std::make_shared<int>();
  shelf.adopt(1, nullptr);
  shelf.adopt(2, witness);
  EXPECT_NE(shelf.take(1), nullptr);
  EXPECT_EQ(witness.use_count(), 2);

  shelf.adopt(3, nullptr);
  EXPECT_EQ(witness.use_count(), 1);
  EXPECT_EQ(shelf.take(2), nullptr);
  EXPECT_NE(shelf.take(1), nullptr);
}

}  // namespace
}  // namespace zerohop::testing
