#include <algorithm>

#include "model/recipe.hpp"

namespace zerohop {
namespace {

/// Gives each kind of layout its kind of head.
class Binder {
 public:
  Binder(const Recipe& recipe, std::span<const Tensor> outputs)
      : recipe_(recipe), outputs_(outputs) {}

  AnyHead operator()(const ObjectLayout& layout) const {
    const auto rows =
        static_cast<int>(tensor(layout.scores.output).shape()[layout.scores.candidate_axis]);
    ObjectHead head{.boxes = {.score_rule = layout.score_rule,
                              .box_rule = layout.box_rule,
                              .scores = columns(layout.scores),
                              .boxes = columns(layout.boxes),
                              .candidates = rows * layout.classes_per_box,
                              .classes = static_cast<int>(recipe_.class_ids.size()),
                              .input = recipe_.input,
                              .guesses = layout.classes_per_box,
                              .angles = layout.angle ? columns(*layout.angle) : Columns()}};
    if (layout.masks) {
      head.coefficients = columns(layout.masks->coefficients);
      head.prototypes = Planes::in(tensor(layout.masks->prototypes));
    }
    if (layout.pose) {
      head.pose = columns(layout.pose->columns);
      head.joints = layout.pose->joints;
      head.joint_values = layout.pose->values;
    }
    return head;
  }

  AnyHead operator()(const ClassLayout& layout) const {
    return vector(layout.output,
                  layout.has_logits ? VectorRule::Logits : VectorRule::Probabilities);
  }

  AnyHead operator()(const EmbeddingLayout& layout) const {
    return vector(layout.output, VectorRule::Embedding);
  }

  AnyHead operator()(const RegionLayout& layout) const {
    return RegionHead{Planes::in(tensor(layout.output)), recipe_.input};
  }

  AnyHead operator()(const PointLayout& layout) const {
    return PointHead{Planes::in(tensor(layout.logits)), Planes::in(tensor(layout.descriptors)),
                     layout.rules};
  }

 private:
  const Tensor& tensor(const std::string& name) const {
    const std::vector<TensorSpec>& specs = recipe_.file->outputs;
    return outputs_[std::ranges::find(specs, name, &TensorSpec::name) - specs.begin()];
  }

  Columns columns(const OutputColumns& where) const {
    const Tensor& output = tensor(where.output);
    const Shape& strides = output.strides();
    const std::int64_t column_stride = strides[where.column_axis()];
    return {.data = output.data<std::byte>() + where.first * column_stride * size_of(output.type()),
            .is_half = output.type() == DataType::Float16,
            .item_stride = strides[0],
            .candidate_stride = strides[where.candidate_axis],
            .column_stride = column_stride};
  }

  /// Of several tokens, the first stands for the image.
  VectorHead vector(const std::string& name, VectorRule rule) const {
    const Tensor& output = tensor(name);
    const int axis = output.shape().rank() == 3 ? 2 : 1;
    return {rule,
            {.data = output.data<void>(),
             .is_half = output.type() == DataType::Float16,
             .item_stride = output.strides()[0],
             .column_stride = output.strides()[axis]},
            static_cast<int>(output.shape()[axis])};
  }

  const Recipe& recipe_;
  std::span<const Tensor> outputs_;
};

}  // namespace

AnyHead Recipe::head_in(std::span<const Tensor> outputs) const {
  std::vector<TensorSpec> actual = file->outputs;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    actual[index].shape = outputs[index].shape();
  }
  const Evidence evidence{*file, input, actual};
  if (!from_manifest && recognise(evidence).family != layout.family) {
    throw unknown_layout(*file, actual);
  }
  require_fit(layout, evidence);
  return std::visit(Binder(*this, outputs), layout.head);
}

}  // namespace zerohop
