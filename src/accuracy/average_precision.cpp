#include "accuracy/average_precision.hpp"

#include <algorithm>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

// The rules, their order and the arithmetic of the thresholds are pycocotools', ties included.

namespace zerohop::accuracy {
namespace {

using Found = AveragePrecision::Found;
using Tally = AveragePrecision::Tally;

constexpr int kThresholds = AveragePrecision::kThresholds;
constexpr int kSizes = AveragePrecision::kSizes;
constexpr int kAt50 = 0;
constexpr int kAt75 = 5;
constexpr int kRecallPoints = 101;
/// For one class in one image.
constexpr std::size_t kMostFound = 100;

enum SizeIndex { All, Small, Medium, Large };

bool has_size(double area, int size) {
  constexpr std::array<std::pair<double, double>, kSizes> kAreas{
      {{0, 1e10}, {0, 32 * 32}, {32 * 32, 96 * 96}, {96 * 96, 1e10}}};
  return area >= kAreas[size].first && area <= kAreas[size].second;
}

double least_overlap(int threshold) {
  return threshold == kThresholds - 1 ? 0.95 : 0.5 + threshold * ((0.95 - 0.5) / (kThresholds - 1));
}

Rectangle rectangle_of(const Box& box) {
  return {box.x1, box.y1, double{box.x2} - box.x1, double{box.y2} - box.y1};
}

/// IoU; or for a crowd, the part of the found box that lies in it.
double overlap(const Rectangle& a, const TrueObject& object) {
  const Rectangle& b = object.box;
  const double width = std::min(a.left + a.width, b.left + b.width) - std::max(a.left, b.left);
  const double height = std::min(a.top + a.height, b.top + b.height) - std::max(a.top, b.top);
  if (width <= 0 || height <= 0) {
    return 0;
  }
  const double shared = width * height;
  const double own = a.width * a.height;
  return shared / (object.is_crowd ? own : own + b.width * b.height - shared);
}

/// Gives the true objects of one class in one image to those found, at one size and threshold.
class Matcher {
 public:
  enum class Verdict { Right, Wrong, Ignored };

  Matcher(std::span<const TrueObject> truth, int size, int threshold)
      : truth_(truth), size_(size), least_(least_overlap(threshold)), taken_(truth.size()) {}

  static bool counts(const TrueObject& object, int size) {
    return !object.is_crowd && has_size(object.area, size);
  }

  /// Called for each found box, best first.
  Verdict judge(const Rectangle& box) {
    if (take_closest(box, /*counted=*/true)) {
      return Verdict::Right;
    }
    const bool is_excused =
        take_closest(box, /*counted=*/false) || !has_size(box.width * box.height, size_);
    return is_excused ? Verdict::Ignored : Verdict::Wrong;
  }

 private:
  bool take_closest(const Rectangle& box, bool counted) {
    std::optional<std::size_t> closest;
    double best = least_;
    for (std::size_t index = 0; index < truth_.size(); ++index) {
      if (taken_[index] || counts(truth_[index], size_) != counted) {
        continue;
      }
      if (const double value = overlap(box, truth_[index]); value >= best) {
        best = value;
        closest = index;
      }
    }
    if (closest) {
      taken_[*closest] = !truth_[*closest].is_crowd;
    }
    return closest.has_value();
  }

  std::span<const TrueObject> truth_;
  int size_;
  double least_;
  std::vector<bool> taken_;
};

struct ClassInImage {
  std::vector<TrueObject> truth;
  std::vector<Object> found;
};

void add_class(Tally& tally, ClassInImage image, std::int64_t image_rank) {
  std::ranges::stable_sort(image.found, std::greater<>(), &Object::score);
  image.found.resize(std::min(image.found.size(), kMostFound));
  for (const Object& object : image.found) {
    tally.found.push_back({.score = object.score, .image_rank = image_rank});
  }
  const std::span<Found> added = std::span(tally.found).last(image.found.size());

  for (int size = 0; size < kSizes; ++size) {
    tally.objects[size] += std::ranges::count_if(
        image.truth, [size](const TrueObject& object) { return Matcher::counts(object, size); });
    for (int threshold = 0; threshold < kThresholds; ++threshold) {
      Matcher matcher(image.truth, size, threshold);
      for (std::size_t index = 0; index < added.size(); ++index) {
        const Matcher::Verdict verdict = matcher.judge(rectangle_of(image.found[index].box));
        added[index].outcomes[size].right[threshold] = verdict == Matcher::Verdict::Right;
        added[index].outcomes[size].wrong[threshold] = verdict == Matcher::Verdict::Wrong;
      }
    }
  }
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// One class's, at each threshold.
struct Scores {
  std::array<double, kThresholds> precision{};
  std::array<double, kThresholds> recall{};
};

/// The mean, over 101 recalls, of the best precision at that recall or beyond.
double interpolated(std::vector<double> precisions, std::span<const double> recalls) {
  for (std::ptrdiff_t index = std::ssize(precisions) - 2; index >= 0; --index) {
    precisions[index] = std::max(precisions[index], precisions[index + 1]);
  }
  double sum = 0;
  for (int point = 0; point < kRecallPoints; ++point) {
    const auto reached = std::ranges::lower_bound(recalls, point * (1.0 / (kRecallPoints - 1)));
    sum += reached == recalls.end() ? 0 : precisions[reached - recalls.begin()];
  }
  return sum / kRecallPoints;
}

/// `ranked` is the class's found objects in all images, best first.
Scores score(std::span<const Found> ranked, std::int64_t objects, int size) {
  Scores scores;
  for (int threshold = 0; threshold < kThresholds; ++threshold) {
    std::vector<double> precisions;
    std::vector<double> recalls;
    double right = 0;
    double wrong = 0;
    for (const Found& found : ranked) {
      wrong += found.outcomes[size].wrong[threshold] ? 1 : 0;
      if (found.outcomes[size].right[threshold]) {
        ++right;
        precisions.push_back(right / (right + wrong));
        recalls.push_back(right / static_cast<double>(objects));
      }
    }
    scores.precision[threshold] = interpolated(std::move(precisions), recalls);
    scores.recall[threshold] = right / static_cast<double>(objects);
  }
  return scores;
}

std::optional<double> mean_over(std::span<const Scores> classes,
                                const std::function<double(const Scores&)>& measure) {
  std::vector<double> values;
  std::ranges::transform(classes, std::back_inserter(values), measure);
  return values.empty() ? std::nullopt : std::optional(mean_of(values));
}

}  // namespace

void AveragePrecision::add(std::span<const TrueObject> truth, std::span<const Object> found,
                           std::int64_t image_rank) {
  std::map<int, ClassInImage> classes;
  for (const TrueObject& object : truth) {
    classes[object.class_id].truth.push_back(object);
  }
  for (const Object& object : found) {
    classes[object.class_id].found.push_back(object);
  }
  for (auto& [class_id, image] : classes) {
    add_class(tallies_[class_id], std::move(image), image_rank);
  }
  ++images_;
}

Evaluation AveragePrecision::result(const Labels& labels) const {
  const auto ap = [](const Scores& scores) { return mean_of(scores.precision); };
  const auto ap50 = [](const Scores& scores) { return scores.precision[kAt50]; };
  const auto ap75 = [](const Scores& scores) { return scores.precision[kAt75]; };
  const auto recall = [](const Scores& scores) { return mean_of(scores.recall); };

  Evaluation evaluation{.images = images_};
  std::array<std::vector<Scores>, kSizes> by_size;
  for (const auto& [class_id, tally] : tallies_) {
    std::vector<Found> ranked = tally.found;
    std::ranges::stable_sort(
        ranked, {}, [](const Found& found) { return std::pair(-found.score, found.image_rank); });
    for (int size = 0; size < kSizes; ++size) {
      if (tally.objects[size] > 0) {
        by_size[size].push_back(score(ranked, tally.objects[size], size));
      }
    }
    if (const std::int64_t objects = tally.objects[All]; objects > 0) {
      const Scores& scores = by_size[All].back();
      evaluation.classes.push_back(
          {class_id, labels.at(class_id), objects, ap(scores), ap50(scores)});
      evaluation.objects += objects;
    }
  }

  evaluation.map = mean_over(by_size[All], ap).value_or(0);
  evaluation.map50 = mean_over(by_size[All], ap50).value_or(0);
  evaluation.map75 = mean_over(by_size[All], ap75).value_or(0);
  evaluation.recall = mean_over(by_size[All], recall).value_or(0);
  evaluation.map_small = mean_over(by_size[Small], ap);
  evaluation.map_medium = mean_over(by_size[Medium], ap);
  evaluation.map_large = mean_over(by_size[Large], ap);
  return evaluation;
}

}  // namespace zerohop::accuracy
