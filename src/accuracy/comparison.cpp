#include "accuracy/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "accuracy/pairing.hpp"

namespace zerohop::accuracy {

void Comparison::add(const std::string& source, std::int64_t frame, std::span<const Object> fast,
                     std::span<const Object> reference) {
  const auto is_counted = [this](const Object& object) { return counts(object); };
  std::int64_t fast_left = std::ranges::count_if(fast, is_counted);
  std::int64_t reference_left = std::ranges::count_if(reference, is_counted);
  sums_.fast.objects += fast_left;
  sums_.reference.objects += reference_left;

  for (const Pair& pair : pair_objects(reference, fast, Verification::kLeastIou)) {
    reference_left -= counts(*pair.first) ? 1 : 0;
    fast_left -= counts(*pair.second) ? 1 : 0;
    sums_.mean_iou += (pair.iou - sums_.mean_iou) / static_cast<double>(++pairs_);
    sums_.largest_score_difference = std::max<double>(
        sums_.largest_score_difference, std::abs(pair.first->score - pair.second->score));
  }

  ++sums_.frames;
  sums_.fast.unmatched += fast_left;
  sums_.reference.unmatched += reference_left;
  const std::int64_t unmatched = fast_left + reference_left;
  if (unmatched > (sums_.worst_frame ? sums_.worst_frame->unmatched : 0)) {
    sums_.worst_frame = {source, frame, unmatched};
  }
}

Verification Comparison::result() const {
  Verification result = sums_;
  for (const Verification::Side* const side : {&sums_.fast, &sums_.reference}) {
    if (side->objects > 0) {
      const double share =
          static_cast<double>(side->objects - side->unmatched) / static_cast<double>(side->objects);
      result.agreement = std::min(result.agreement.value_or(1), share);
    }
  }
  return result;
}

}  // namespace zerohop::accuracy
