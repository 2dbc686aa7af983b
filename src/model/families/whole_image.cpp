#include <algorithm>
#include <array>
#include <ranges>

#include <onnx/onnx_pb.h>

#include "model/families/training_config.hpp"

// Classifiers and embedders, such as ResNet, ViT and DINOv2: one vector for an image.

namespace zerohop {
namespace {

constexpr Size kUsualSize{224, 224};

/// Those that Transformers and re-identification models give their vectors, the best first.
constexpr std::array kEmbeddingNames{"image_embeds", "embeddings",    "embedding",
                                     "features",     "pooler_output", "last_hidden_state"};

/// The last operator that computes `output`, looking through those that only pass values on.
std::string last_operator(const OnnxFile& file, std::string output) {
  static const std::set<std::string> passes{"Cast", "Flatten", "Identity", "Reshape", "Squeeze"};
  for (const onnx::NodeProto& node : std::views::reverse(file.model().graph().node())) {
    if (node.output_size() > 0 && node.output(0) == output) {
      if (!passes.contains(node.op_type()) || node.input_size() == 0) {
        return node.op_type();
      }
      output = node.input(0);
    }
  }
  return "";
}

bool is_any_of(std::string_view operation, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, operation) > 0;
}

/// Its first layers must be convolutions, or it might take anything with three planes.
const TensorSpec* only_vector(const Evidence& evidence) {
  const bool fits = evidence.outputs.size() == 1 && is_vector(evidence.outputs[0]) &&
                    (evidence.uses("Conv") || evidence.uses("ConvInteger"));
  return fits ? evidence.outputs.data() : nullptr;
}

/// With what its files say of its pixels, or else with torchvision's way for ImageNet.
Layout layout_for(std::string family, const Evidence& evidence, const TrainingConfig& config) {
  const bool is_square = evidence.input.width == evidence.input.height;
  Layout layout{.family = std::move(family),
                .format = {.fit = is_square ? Fit::EvenCrop : Fit::Stretch,
                           .filter = Filter::Antialiased,
                           .shown = is_square ? 224.0F / 256 : 1},
                .normalisation = kImageNet,
                .usual_size = kUsualSize};
  layout.is_input_assumed = !config.apply_to(layout);
  return layout;
}

const TensorSpec* embedding_in(const Evidence& evidence) {
  for (const char* const name : kEmbeddingNames) {
    const TensorSpec* const output = evidence.output(name);
    const bool has_tokens =
        output != nullptr && output->name == kEmbeddingNames.back() && is_floats(*output, 3);
    if (output != nullptr && (is_vector(*output) || has_tokens)) {
      return output;
    }
  }
  const TensorSpec* const output = only_vector(evidence);
  const bool ends_in_features =
      output != nullptr &&
      is_any_of(last_operator(evidence.file, output->name),
                {"AveragePool", "BatchNormalization", "Div", "Gather", "GlobalAveragePool",
                 "LayerNormalization", "LpNormalization", "ReduceMean", "Relu"});
  return ends_in_features ? output : nullptr;
}

}  // namespace

std::optional<Layout> recognise_embedder(const Evidence& evidence) {
  const TensorSpec* const output = embedding_in(evidence);
  if (output == nullptr || evidence.output("logits") != nullptr ||
      !evidence.metadata("task").empty()) {
    return std::nullopt;
  }
  Layout layout = layout_for("embedder", evidence, TrainingConfig(evidence));
  layout.head = EmbeddingLayout{output->name};
  return layout;
}

std::optional<Layout> recognise_classifier(const Evidence& evidence) {
  const std::string_view task = evidence.metadata("task");
  const TensorSpec* const output = only_vector(evidence);
  if (output == nullptr || !(task.empty() || task == "classify")) {
    return std::nullopt;
  }
  const std::string last = last_operator(evidence.file, output->name);
  const bool has_probabilities = is_any_of(last, {"Softmax", "Sigmoid"});
  if (!has_probabilities && output->name != "logits" &&
      !is_any_of(last, {"Gemm", "MatMul", "Add", "Conv", "DequantizeLinear", "LogSoftmax"})) {
    return std::nullopt;
  }
  Layout layout{.family = "yolo-classifier",
                .format = {.fit = Fit::EvenCrop, .filter = Filter::Antialiased},
                .normalisation = {.divisor = 255}};
  if (task.empty()) {
    const TrainingConfig config(evidence);
    layout = layout_for("classifier", evidence, config);
    layout.labels = config.labels(output->shape[1]);
  } else {
    layout.labels = evidence.labels(output->shape[1]);
  }
  layout.head = ClassLayout{output->name, !has_probabilities};
  return layout.labels.empty() ? std::nullopt : std::optional(layout);
}

}  // namespace zerohop
