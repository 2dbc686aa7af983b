#include "accuracy/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accuracy/pairing.hpp"
#include "accuracy/similarity.hpp"

namespace zerohop::accuracy {

namespace {

bool have_like_masks(const Mask& one, const Mask& other, const Box& around) {
  std::int64_t both = 0;
  for (int y = static_cast<int>(around.y1); static_cast<float>(y) < around.y2; ++y) {
    for (int x = static_cast<int>(around.x1); static_cast<float>(x) < around.x2; ++x) {
      both += one.contains(x, y) && other.contains(x, y) ? 1 : 0;
    }
  }
  const auto either = static_cast<float>(one.area() + other.area() - both);
  return static_cast<float>(both) >= Verification::kLeastIou * either;
}

}  // namespace

Comparison::Counts Comparison::count(const Sample* sample) const {
  if (sample == nullptr) {
    return {};
  }
  const Details details = sample->details();
  return {
      std::ranges::count_if(sample->objects(), [this](const auto& one) { return counts(one); }) +
      std::ssize(details.keypoints()) + (details.classes().empty() ? 0 : 1) +
      (details.embedding().empty() ? 0 : 1)};
}

void Comparison::note_scores(float one, float other) {
  sums_.largest_score_difference =
      std::max<double>(sums_.largest_score_difference, std::abs(one - other));
}

void Comparison::match_objects(const Sample& fast, const Sample& reference, Counts& of_fast,
                               Counts& of_reference) {
  // A region's box hangs on its farthest pixel, so where there are masks they alone decide.
  const bool has_masks = !fast.objects().empty() && fast.details(fast.objects()[0]).mask();
  for (const Pair& pair :
       pair_objects(reference.objects(), fast.objects(),
                    has_masks ? std::numeric_limits<float>::min() : Verification::kLeastIou)) {
    const std::optional<Mask> expected = reference.details(*pair.first).mask();
    const std::optional<Mask> found = fast.details(*pair.second).mask();
    if (expected && found && !have_like_masks(*expected, *found, pair.first->box)) {
      continue;
    }
    of_reference.matched += counts(*pair.first) ? 1 : 0;
    of_fast.matched += counts(*pair.second) ? 1 : 0;
    sums_.mean_iou += (pair.iou - sums_.mean_iou) / static_cast<double>(++pairs_);
    note_scores(pair.first->score, pair.second->score);
  }
}

std::int64_t Comparison::match_details(const Details& fast, const Details& reference) {
  std::int64_t matched =
      cosine(fast.embedding(), reference.embedding()) >= Verification::kLeastCosine ? 1 : 0;
  const std::vector<ClassScore> expected = reference.classes();
  if (const std::vector<ClassScore> found = fast.classes(); !found.empty()) {
    const auto same = std::ranges::find(expected, found[0].class_id, &ClassScore::class_id);
    if (same != expected.end() && same->score >= expected[0].score - Verification::kMargin) {
      ++matched;
      note_scores(found[0].score, same->score);
    }
  }
  for (const Keypoint& point : fast.keypoints()) {
    const auto same = std::ranges::find_if(reference.keypoints(), [&](const Keypoint& other) {
      return other.x == point.x && other.y == point.y;
    });
    if (same != reference.keypoints().end()) {
      ++matched;
      note_scores(point.score, same->score);
    }
  }
  return matched;
}

void Comparison::add(const Sample* fast, const Sample* reference) {
  Counts of_fast = count(fast);
  Counts of_reference = count(reference);
  if (fast != nullptr && reference != nullptr) {
    of_fast.matched = of_reference.matched = match_details(fast->details(), reference->details());
    match_objects(*fast, *reference, of_fast, of_reference);
  }
  ++sums_.frames;
  sums_.fast.objects += of_fast.all;
  sums_.reference.objects += of_reference.all;
  sums_.fast.unmatched += of_fast.all - of_fast.matched;
  sums_.reference.unmatched += of_reference.all - of_reference.matched;
  const std::int64_t unmatched =
      of_fast.all - of_fast.matched + of_reference.all - of_reference.matched;
  if (unmatched > (sums_.worst_frame ? sums_.worst_frame->unmatched : 0)) {
    const Sample& either = fast != nullptr ? *fast : *reference;
    sums_.worst_frame = {either.source(), either.frame(), unmatched};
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
