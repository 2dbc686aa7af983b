#include "accuracy/pairing.hpp"

#include <algorithm>

namespace zerohop::accuracy {

float iou(const Box& a, const Box& b) {
  if (a == b) {
    return 1;
  }
  const float width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  const float height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  const float shared = std::max(width, 0.0F) * std::max(height, 0.0F);
  const float ratio = shared / (a.width() * a.height() + b.width() * b.height() - shared);
  return ratio > 0 ? std::min(ratio, 1.0F) : 0;
}

std::vector<Pair> pair_objects(std::span<const Object> first, std::span<const Object> second,
                               float least_iou) {
  std::vector<const Object*> left;
  for (const Object& object : second) {
    left.push_back(&object);
  }
  std::vector<Pair> pairs;
  for (const Object& object : first) {
    const auto fit = [&object](const Object* other) {
      return other->class_id == object.class_id ? iou(object.box, other->box) : 0;
    };
    const auto closest = std::ranges::max_element(left, {}, fit);
    if (closest != left.end() && fit(*closest) >= least_iou) {
      pairs.push_back({&object, *closest, fit(*closest)});
      left.erase(closest);
    }
  }
  return pairs;
}

}  // namespace zerohop::accuracy
