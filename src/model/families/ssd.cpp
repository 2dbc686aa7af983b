#include <array>
#include <numeric>

#include "core/cpu_device.hpp"
#include "engine/onnxruntime/unbatched.hpp"
#include "model/family.hpp"
#include "model/labels.hpp"
#include "model/rewrite/cutting.hpp"

// SSD300 and SSDlite as torchvision exports them: for one image, with resizing and normalising in
// front, and a search of each class behind. Only the part between those is kept.

namespace zerohop {
namespace {

using namespace rewrite;

/// A box's offsets are stored in these parts of its anchor's size, and its size's logarithms in
/// these parts of 1.
constexpr float kOffsetParts = 10;
constexpr float kSizeParts = 5;
/// Every class over the threshold counts, and only three can pass a quarter. One more is the
/// background.
constexpr int kClassesPerBox = 4;

/// The names of its tensors.
struct Places {
  std::string pixels;
  std::string offsets;
  std::string probabilities;
  std::string anchors;
};

std::optional<Places> find_places(const Draft& draft) {
  const auto layers = nodes_of_type(draft, "Conv");
  const auto softmaxes = nodes_of_type(draft, "Softmax");
  const auto exponentials = nodes_of_type(draft, "Exp");
  if (layers.empty() || softmaxes.size() != 1 || exponentials.size() != 2) {
    return std::nullopt;
  }
  // A size is exp(stored / 5) times the anchor's.
  const std::string& growth = exponentials[0]->output(0);
  const auto products = nodes_of_type(draft, "Mul");
  const auto product =
      std::ranges::find(products, growth, [](const auto* node) { return input_of(*node, 0); });
  const onnx::NodeProto* const division = back_to(draft, growth, "Div");
  const onnx::NodeProto* const offsets = back_to(draft, growth, "Concat");
  if (product == products.end() || division == nullptr || offsets == nullptr) {
    return std::nullopt;
  }
  const onnx::TensorProto* const divisor = stored_behind(draft, input_of(*division, 1));
  const onnx::NodeProto* const anchors = back_to(draft, input_of(**product, 1), "Concat");
  if (anchors == nullptr || divisor == nullptr || reals_of(*divisor) != std::vector{kSizeParts}) {
    return std::nullopt;
  }
  return Places{input_of(*layers[0], 0), offsets->output(0), softmaxes[0]->output(0),
                anchors->output(0)};
}

/// What the parts that are cut off would have worked out.
struct Findings {
  Size input;
  Normalisation normalisation;
  /// Corners, in the input's pixels.
  std::vector<float> anchors;
};

/// Runs them on an image that is black at the top and white at the bottom.
std::optional<Findings> probe(Draft draft, const Places& places) {
  constexpr std::int64_t kAnySide = 320;
  Shape shape = draft.source().inputs[0].shape;
  const int rank = shape.rank();
  for (int axis = 0; axis < rank; ++axis) {
    const std::int64_t usual = axis >= rank - 2 ? kAnySide : (axis == rank - 3 ? 3 : 1);
    shape[axis] = shape[axis] == Shape::kDynamic ? usual : shape[axis];
  }
  if (shape[rank - 3] != 3 || shape.elements() != 3 * shape[rank - 2] * shape[rank - 1] ||
      std::max(shape[rank - 2], shape[rank - 1]) > kLongestInputSide) {
    return std::nullopt;
  }
  std::vector<Tensor> image{Tensor::allocate(DataType::Float32, shape)};
  const std::int64_t plane = shape.elements() / 3;
  for (std::int64_t index = 0; index < shape.elements(); ++index) {
    image[0].data<float>()[index] = index % plane < plane / 2 ? 0 : 1;
  }
  draft.graph().clear_output();
  for (const std::string& name : {places.pixels, places.anchors}) {
    *draft.graph().add_output() = make_port(name, onnx::TensorProto::FLOAT);
  }
  const std::shared_ptr<DeviceContext> cpu = open_cpu();
  const std::vector<Tensor> results =
      ort::Unbatched(std::move(draft).finish()).run(*cpu->make_queue(Priority::Normal), image);

  const Shape& sides = results[0].shape();
  const Shape& table = results[1].shape();
  if (sides.rank() != 4 || sides[1] != 3 || sides.elements() == 0 || table.rank() != 2 ||
      table[1] != kBoxColumns) {
    return std::nullopt;
  }
  Findings found{{static_cast<int>(sides[3]), static_cast<int>(sides[2])},
                 {.divisor = 255},
                 {results[1].data<float>(), results[1].data<float>() + table.elements()}};
  for (int channel = 0; channel < 3; ++channel) {
    const std::span levels(results[0].data<float>() + channel * sides[2] * sides[3],
                           sides[2] * sides[3]);
    found.normalisation.deviation[channel] = 1 / (levels.back() - levels.front());
    found.normalisation.mean[channel] = -levels.front() * found.normalisation.deviation[channel];
  }
  return found;
}

/// Adds the nodes that make corners of the offsets. They are clipped to the input, as they are
/// before torchvision suppresses them. Gives their name.
std::string add_decoding(Draft& draft, const std::string& offsets, const Findings& found) {
  const std::array sides{static_cast<float>(found.input.width),
                         static_cast<float>(found.input.height)};
  std::vector<float> centres;
  std::vector<float> steps;
  std::vector<float> halves;
  for (std::size_t index = 0; index < found.anchors.size(); index += kBoxColumns) {
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const float from = found.anchors[index + axis] / sides[axis];
      const float to = found.anchors[index + axis + 2] / sides[axis];
      centres.push_back((from + to) / 2);
      steps.push_back((to - from) / kOffsetParts);
      halves.push_back((to - from) / 2);
    }
  }
  const auto stored = [&](const std::vector<float>& values, const Integers& extents) {
    return draft.store("decoding_constant", real_tensor(values, extents));
  };
  const auto table = [&](const std::vector<float>& values) {
    return stored(values, {1, std::ssize(values) / 2, 2});
  };
  const auto node = [&](const std::string& type, const std::vector<std::string>& inputs) {
    return add_node(draft, type, inputs, "decoding");
  };
  const auto columns = [&](std::int64_t first) {
    const auto index = [&](std::int64_t value) {
      return draft.store("decoding_index", list_tensor({value}));
    };
    return node("Slice", {offsets, index(first), index(first + 2), index(2)});
  };
  const std::string centre = node("Add", {node("Mul", {columns(0), table(steps)}), table(centres)});
  const std::string growth = node("Exp", {node("Div", {columns(2), stored({kSizeParts}, {})})});
  const std::string half = node("Mul", {growth, table(halves)});
  const std::string corners =
      node("Concat", {node("Sub", {centre, half}), node("Add", {centre, half})});
  set_attribute(*draft.graph().mutable_node()->rbegin(), "axis", 2);
  const std::string clipped = node("Clip", {corners, stored({0}, {}), stored({1}, {})});
  return add_node(draft, "Mul",
                  {clipped, stored({sides[0], sides[1], sides[0], sides[1]}, {kBoxColumns})},
                  "corners");
}

/// Each of its searches ends in a TopK, and the background has none.
int count_classes(const Draft& draft) {
  return 1 + static_cast<int>(nodes_of_type(draft, "TopK").size());
}

}  // namespace

std::optional<Trimmed> trim_ssd(const std::shared_ptr<const OnnxFile>& file) {
  constexpr int kLeastOpset = 11;
  const auto uses = [&](const char* operation) { return file->operators.contains(operation); };
  if (file->inputs.size() != 1 || file->inputs[0].type != DataType::Float32 ||
      !(is_floats(file->inputs[0], 3) || is_floats(file->inputs[0], 4)) ||
      file->outputs.size() != 3 || !uses("NonZero") || !uses("TopK") || !uses("Softmax") ||
      uses("RoiAlign")) {
    return std::nullopt;
  }
  Draft draft(*file);
  const std::optional<Places> places = find_places(draft);
  const std::optional<Findings> found =
      places && draft.opset() >= kLeastOpset ? probe(draft, *places) : std::nullopt;
  if (!found) {
    return std::nullopt;
  }
  const int classes = count_classes(draft);
  const std::int64_t anchors = std::ssize(found->anchors) / kBoxColumns;
  const ObjectLayout head{.box_rule = BoxRule::Corners,
                          .scores = {places->probabilities},
                          .boxes = {add_decoding(draft, places->offsets, *found)},
                          .classes_per_box = std::min(classes, kClassesPerBox)};
  start_at_first_convolution(
      draft, {"pixels", DataType::Float32, {1, 3, found->input.height, found->input.width}});
  set_outputs(draft, {{head.boxes.output, DataType::Float32, {1, anchors, kBoxColumns}},
                      {head.scores.output, DataType::Float32, {1, anchors, classes}}});

  Layout layout{.family = "ssd",
                .format = {.fit = Fit::Stretch},
                .normalisation = found->normalisation,
                .head = head,
                .labels = coco_labels(),
                .class_ids = coco_dense_ids()};
  if (classes != std::ssize(layout.class_ids)) {
    layout.labels = default_labels(classes - 1);
    layout.class_ids.resize(classes);
    std::iota(layout.class_ids.begin(), layout.class_ids.end(), -1);
  }
  return Trimmed{std::move(draft).finish(), {found->input, layout}};
}

}  // namespace zerohop
