#include "model/quantize/agreement.hpp"

#include <algorithm>
#include <vector>

namespace zerohop::quantize {
namespace {

constexpr float kLeastIou = 0.5F;

}  // namespace

float iou(const Box& a, const Box& b) {
  const float width = std::min(a.x2, b.x2) - std::max(a.x1, b.x1);
  const float height = std::min(a.y2, b.y2) - std::max(a.y1, b.y1);
  const float shared = std::max(width, 0.0F) * std::max(height, 0.0F);
  const float ratio = shared / (a.width() * a.height() + b.width() * b.height() - shared);
  return ratio > 0 ? std::min(ratio, 1.0F) : 0;
}

void add_agreement(QuantizeReport& report, std::span<const Object> original,
                   std::span<const Object> quantized) {
  report.original_objects += std::ssize(original);
  report.quantized_objects += std::ssize(quantized);
  std::vector<Object> left(quantized.begin(), quantized.end());
  for (const Object& object : original) {
    const auto fit = [&object](const Object& other) {
      return other.class_id == object.class_id ? iou(object.box, other.box) : 0;
    };
    const auto closest = std::ranges::max_element(left, {}, fit);
    if (closest != left.end() && fit(*closest) >= kLeastIou) {
      report.mean_iou +=
          (fit(*closest) - report.mean_iou) / static_cast<double>(++report.matched_objects);
      left.erase(closest);
    }
  }
}

}  // namespace zerohop::quantize
