#include <algorithm>
#include <array>

#include "model/family.hpp"
#include "model/rewrite/cutting.hpp"

// SuperPoint, whether its export ends at its two heads or goes on to pick keypoints. Only its
// convolutions are kept, and the first is widened to take colour.

namespace zerohop {
namespace {

using namespace rewrite;

constexpr int kLogits = PointHead::kCell * PointHead::kCell + 1;
constexpr Size kUsualSize{640, 480};
constexpr PeakRules kRules{.threshold = 0.005F, .radius = 4, .border = 4};

/// Filters, channels, height and width; or nothing.
Integers weights_of(const Draft& draft, const onnx::NodeProto& convolution) {
  const onnx::TensorProto* const weights = stored_behind(draft, input_of(convolution, 1));
  return weights != nullptr && weights->dims_size() == 4 ? extents_of(*weights) : Integers();
}

/// Grey is a weighted sum of red, green and blue, so a convolution can take it in its stride.
bool take_colour(Draft& draft, onnx::NodeProto& first, DataType type) {
  constexpr std::array kLuma{0.299F, 0.587F, 0.114F};
  Integers extents = weights_of(draft, first);
  const auto grey = reals_of(*stored_behind(draft, first.input(1)));
  if (!grey || grey->empty()) {
    return false;
  }
  const std::int64_t taps = extents[2] * extents[3];
  std::vector<float> weights;
  for (std::int64_t filter = 0; filter < extents[0]; ++filter) {
    for (const float share : kLuma) {
      for (const float weight : std::span(*grey).subspan(filter * taps, taps)) {
        weights.push_back(share * weight);
      }
    }
  }
  extents[1] = kLuma.size();
  first.set_input(1, draft.store("colour_weights", real_tensor(weights, extents, type)));
  return true;
}

/// Looking at the file alone, since a draft copies its weights.
bool has_cell_logits(const OnnxFile& file) {
  return std::ranges::any_of(file.model().graph().initializer(), [](const onnx::TensorProto& one) {
    return one.dims_size() == 4 && one.dims(0) == kLogits && one.dims(2) == 1;
  });
}

}  // namespace

std::optional<Trimmed> trim_superpoint(const std::shared_ptr<const OnnxFile>& file) {
  if (file->inputs.size() != 1 || !is_floats(file->inputs[0], 4) || !has_cell_logits(*file)) {
    return std::nullopt;
  }
  Draft draft(*file);
  const std::vector<const onnx::NodeProto*> layers = nodes_of_type(draft, "Conv");
  // Its two heads end in its only layers with windows of one pixel.
  std::vector<const onnx::NodeProto*> heads;
  std::ranges::copy_if(layers, std::back_inserter(heads), [&](const onnx::NodeProto* layer) {
    const Integers extents = weights_of(draft, *layer);
    return extents.empty() || extents[2] == 1;
  });
  const auto extent = [&](const onnx::NodeProto* layer, int axis) {
    const Integers extents = weights_of(draft, *layer);
    return extents.empty() ? 0 : extents[axis];
  };
  if (heads.size() != 2 || extent(layers.front(), 1) != 1) {
    return std::nullopt;
  }
  if (extent(heads[0], 0) != kLogits) {
    std::swap(heads[0], heads[1]);
  }
  if (extent(heads[0], 0) != kLogits || extent(heads[1], 0) == 0) {
    return std::nullopt;
  }

  const DataType type = file->inputs[0].type;
  constexpr std::int64_t kOpen = Shape::kDynamic;
  const PointLayout head{heads[0]->output(0), heads[1]->output(0), kRules};
  set_outputs(draft, {{head.logits, type, {1, kLogits, kOpen, kOpen}},
                      {head.descriptors, type, {1, extent(heads[1], 0), kOpen, kOpen}}});
  if (!take_colour(draft, start_at_first_convolution(draft, {"rgb", type, {1, 3, kOpen, kOpen}}),
                   type)) {
    return std::nullopt;
  }
  const Shape& shape = file->inputs[0].shape;
  const auto side = [](std::int64_t exported, int usual) {
    return exported == kOpen || exported > kLongestInputSide
               ? usual
               : round_up(static_cast<int>(exported), int{PointHead::kCell});
  };
  return Trimmed{std::move(draft).finish(),
                 {{side(shape[3], kUsualSize.width), side(shape[2], kUsualSize.height)},
                  {.family = "superpoint",
                   .format = {.fit = Fit::Stretch, .filter = Filter::Antialiased},
                   .normalisation = {.divisor = 255},
                   .size_multiple = PointHead::kCell,
                   .head = head}}};
}

}  // namespace zerohop
