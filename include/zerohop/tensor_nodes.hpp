#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "zerohop/node.hpp"

// The built-in nodes that turn tensors into others. Each runs on the run's device.
//
// `tensor` names the one to read, and may be left empty where only one arrives. The result replaces
// it, unless `output` gives the result a name of its own. A negative axis counts from the last.

namespace zerohop::nodes {

/// Changes the elements' type, as ONNX's Cast does. A number that an integer type cannot hold
/// becomes that type's nearest limit, and NaN becomes 0.
struct Cast {
  static constexpr std::string_view kType = "cast";

  DataType to = DataType::Float32;
  std::string tensor;
  std::string output;

  std::unique_ptr<Node> make() const;
};

/// Turns Float32 or Float16 into round(x / scale) + zero_point, as ONNX's QuantizeLinear does.
struct Quantize {
  static constexpr std::string_view kType = "quantize";

  /// Each has one value for the whole tensor, or one for each index of `axis`.
  std::vector<float> scale;
  std::vector<int> zero_point{0};
  int axis = 1;
  /// UInt8 or Int8.
  DataType to = DataType::UInt8;
  std::string tensor;
  std::string output;

  std::unique_ptr<Node> make() const;
};

/// Turns UInt8, Int8 or Int32 into (x - zero_point) * scale, as ONNX's DequantizeLinear does.
struct Dequantize {
  static constexpr std::string_view kType = "dequantize";

  /// Each has one value for the whole tensor, or one for each index of `axis`.
  std::vector<float> scale;
  std::vector<int> zero_point{0};
  int axis = 1;
  /// Float32 or Float16.
  DataType to = DataType::Float32;
  std::string tensor;
  std::string output;

  std::unique_ptr<Node> make() const;
};

/// Gives the Int64 index of the greatest element along `axis`. The first of equals wins, and NaN
/// is greater than any number.
struct ArgMax {
  static constexpr std::string_view kType = "arg_max";

  int axis = 1;
  /// The axis stays, with an extent of 1.
  bool keep_axis = false;
  std::string tensor;
  std::string output;

  std::unique_ptr<Node> make() const;
};

/// The first stage of an R-CNN after its head, as torchvision has it: the best anchors of each
/// level become boxes, and those are suppressed within their level. It gives `proposals`, float32
/// [max_proposals, 4], best first; `proposal_scores`; and `proposal_count`, after which all is 0.
struct RegionProposals {
  static constexpr std::string_view kType = "region_proposals";

  /// For each level: the float32 tensors [1, anchors, y, x] of logits and [1, anchors * 4, y, x].
  std::vector<std::string> objectness;
  std::vector<std::string> deltas;
  /// For each level, its anchors' sides. There is an anchor for each ratio and, within that, side.
  std::vector<std::vector<float>> anchor_sizes;
  /// Height over width.
  std::vector<float> aspect_ratios{0.5F, 1, 2};
  /// Of the network's input, and of the picture in it where that is padded.
  Size size;
  std::optional<Size> picture_size;
  int max_per_level = 1000;
  int max_proposals = 1000;
  float iou = 0.7F;
  float min_score = 0;
  /// Boxes with a shorter side are dropped.
  float min_side = 0.001F;

  std::unique_ptr<Node> make() const;
};

}  // namespace zerohop::nodes
