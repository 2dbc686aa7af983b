#pragma once

#include <span>
#include <vector>

#include "zerohop/object.hpp"

namespace zerohop::accuracy {

/// Intersection over union. It is 1 for equal boxes, even empty ones, and 0 where it has no value.
float iou(const Box& a, const Box& b);

struct Pair {
  const Object* first = nullptr;
  const Object* second = nullptr;
  float iou = 0;
};

/// Pairs each of `first`, in turn, with the closest one of its class that is left in `second`.
std::vector<Pair> pair_objects(std::span<const Object> first, std::span<const Object> second,
                               float least_iou);

}  // namespace zerohop::accuracy
