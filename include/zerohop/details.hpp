#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/geometry.hpp"
#include "zerohop/image.hpp"

// What models find beyond boxes. Positions are in pixels of the upright source image. A Details, a
// Mask and what they give look into a sample, and last while it or a copy of it does.

namespace zerohop {

/// Class names, by class ID.
using Labels = std::vector<std::string>;

/// The IDs of the classes with these names or numbers. Throws misconfig.option for one that is
/// none.
std::vector<int> find_classes(const Labels& labels, const std::vector<std::string>& names);

struct Keypoint {
  float x = 0;
  float y = 0;
  /// 1 where the model gives none.
  float score = 0;

  friend constexpr bool operator==(const Keypoint&, const Keypoint&) = default;
};

struct ClassScore {
  int class_id = 0;
  std::string_view label;
  float score = 0;
  /// Counts, from 0, the classifiers that the sample has been through.
  int classifier = 0;
};

struct Detail;

/// The pixels of a frame that belong to an object.
class Mask {
 public:
  /// That of the frame.
  Size size() const { return size_; }
  bool contains(int x, int y) const;
  /// In pixels.
  std::int64_t area() const;
  /// A new grey image of the whole frame: 255 inside, and 0 outside.
  Image image() const;
  /// COCO's compressed run lengths, which pycocotools calls `counts`.
  std::string run_lengths() const;

 private:
  friend class Details;
  Mask(const Detail& stored, Size size) : stored_(&stored), size_(size) {}

  const Detail* stored_;
  Size size_;
};

/// Those of one object, or of a whole frame. Each is empty unless some model gave it.
class Details {
 public:
  std::optional<Mask> mask() const;
  /// The object's `box` is then the upright one around it.
  std::optional<RotatedBox> rotated_box() const;
  /// A pose's come in the model's order, and a frame's best first.
  std::span<const Keypoint> keypoints() const;
  /// Of unit length. Empty for a keypoint that has none.
  std::span<const float> descriptor(std::size_t keypoint) const;
  /// The five best of each classifier, best first, and the classifiers in their order.
  std::vector<ClassScore> classes() const;
  /// As the last embedder gave it.
  std::span<const float> embedding() const;

 private:
  friend class Sample;
  Details(const Detail* first, const std::vector<Labels>* class_names, Size frame)
      : first_(first), class_names_(class_names), frame_(frame) {}

  const Detail* first_;
  const std::vector<Labels>* class_names_;
  Size frame_;
};

}  // namespace zerohop
