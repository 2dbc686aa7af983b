#include "model/quantize/agreement.hpp"

#include "accuracy/pairing.hpp"

namespace zerohop::quantize {
namespace {

constexpr float kLeastIou = 0.5F;

}  // namespace

void add_agreement(QuantizeReport& report, std::span<const Object> original,
                   std::span<const Object> quantized) {
  report.original_objects += std::ssize(original);
  report.quantized_objects += std::ssize(quantized);
  for (const accuracy::Pair& pair : accuracy::pair_objects(original, quantized, kLeastIou)) {
    report.mean_iou += (pair.iou - report.mean_iou) / static_cast<double>(++report.matched_objects);
  }
}

}  // namespace zerohop::quantize
