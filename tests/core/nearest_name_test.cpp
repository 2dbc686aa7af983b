#include "core/nearest_name.hpp"

#include <array>

#include <gtest/gtest.h>

namespace zerohop {
namespace {

TEST(NearestName, ForgivesEachKindOfSlip) {
  constexpr std::array<std::string_view, 5> kNames{"fit", "filter", "width", "main", "mean"};
  EXPECT_EQ(nearest_name("fillter", kNames), "filter");
  EXPECT_EQ(nearest_name("with", kNames), "width");
  EXPECT_EQ(nearest_name("meam", kNames), "mean");
  EXPECT_EQ(nearest_name("emAN", kNames), "mean");
}

TEST(NearestName, TiesGoToTheEarlierName) {
  constexpr std::array<std::string_view, 2> kNames{"top", "tap"};
  EXPECT_EQ(nearest_name("tip", kNames), "top");
  EXPECT_EQ(nearest_name("tip", {}), "");
}

}  // namespace
}  // namespace zerohop
