#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "core/queue.hpp"
#include "kernels/boxes/selection.hpp"
#include "kernels/heads/planes.hpp"

// Each kind of head points into an open network's outputs, and says what they mean.

namespace zerohop {

/// Boxes, and what each has beside.
struct ObjectHead {
  Head boxes;
  /// Without data, there are no masks. A mask's logits are the prototypes, weighted by these.
  Columns coefficients;
  Planes prototypes;
  /// For each of `joints`: x and y in the input's pixels, and a score if it has three values.
  Columns pose;
  int joints = 0;
  int joint_values = 0;
};

enum class VectorRule { Logits, Probabilities, Embedding };

/// One row of numbers for the whole image.
struct VectorHead {
  VectorRule rule = VectorRule::Logits;
  Columns values;
  int length = 0;
};

/// For each pixel, a logit for each class or the number of the best. One logit alone is for class 1
/// against class 0.
struct RegionHead {
  static constexpr int kMostClasses = 255;

  Planes classes;
  Size input;
};

/// How a map of scores becomes keypoints.
struct PeakRules {
  /// A keypoint must score more than this.
  float threshold = 0;
  /// The distance along each axis within which only the best pixel is one.
  int radius = 0;
  /// None lies so near an edge of the input.
  int border = 0;
};

/// For each cell of 8x8 pixels: logits for its pixels and for none of them, and a descriptor.
struct PointHead {
  static constexpr int kCell = 8;

  Planes logits;
  Planes descriptors;
  PeakRules rules;
};

using AnyHead = std::variant<ObjectHead, VectorHead, RegionHead, PointHead>;

/// Turns a network's outputs into objects and details, on the device.
class HeadReader {
 public:
  struct Config {
    Selection selection;
    /// For each of the head's classes, the ID that it is reported as, or -1 to drop it.
    std::vector<int> class_ids;
    int batch = 1;
  };

  /// What a job's lists must have room for.
  struct Room {
    int objects = 0;
    /// 0 if it gives no details.
    std::size_t detail_bytes = 0;
  };

  virtual ~HeadReader() = default;

  virtual Room room() const = 0;
  /// Job i reads item i.
  virtual void enqueue(std::span<const ResultJob> jobs) = 0;
};

std::unique_ptr<HeadReader> open_reader(Queue& queue, const ObjectHead& head,
                                        const HeadReader::Config& config);
std::unique_ptr<HeadReader> open_reader(Queue& queue, const VectorHead& head,
                                        const HeadReader::Config& config);
std::unique_ptr<HeadReader> open_reader(Queue& queue, const RegionHead& head,
                                        const HeadReader::Config& config);
std::unique_ptr<HeadReader> open_reader(Queue& queue, const PointHead& head,
                                        const HeadReader::Config& config);

}  // namespace zerohop
