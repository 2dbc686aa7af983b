#include "model/detector.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "core/options.hpp"

namespace zerohop {
namespace {

constexpr int kMostObjects = 10000;
constexpr Size kUsualInput{640, 640};

/// Takes `opening`, spaces and a side's length off the front of `text`. Gives 0 if they are not
/// there.
int take_side(std::string_view& text, char opening) {
  if (!text.starts_with(opening)) {
    return 0;
  }
  text.remove_prefix(std::min(text.find_first_not_of(' ', 1), text.size()));
  int side = 0;
  text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), side).ptr -
                     text.data());
  return side > 0 && side <= kLongestInputSide ? side : 0;
}

/// Ultralytics records the size that a model was exported at, as `[height, width]`.
Size recorded_size(const OnnxFile& file) {
  const auto entry = file.metadata.find("imgsz");
  std::string_view text = entry == file.metadata.end() ? std::string_view() : entry->second;
  const int height = take_side(text, '[');
  const int width = take_side(text, ',');
  return width > 0 && height > 0 ? Size{width, height} : kUsualInput;
}

Size input_size(const OnnxFile& file, const std::optional<Size>& asked, Size usual) {
  const Shape& shape = file.inputs[0].shape;
  const Size wanted = asked.value_or(usual);
  const auto side = [](std::int64_t fixed, int chosen) {
    return fixed == Shape::kDynamic ? chosen : static_cast<int>(fixed);
  };
  const Size size{side(shape[3], wanted.width), side(shape[2], wanted.height)};
  if (asked && size != wanted) {
    throw fixed_size(file, size, wanted,
                     exported_size(file) ? "it is no detector that zerohop knows"
                                         : "only one of its sides is dynamic");
  }
  return size;
}

void rename_classes(Layout& layout, const Labels& labels, const OnnxFile& file) {
  if (labels.size() != layout.labels.size()) {
    throw Error("model.labels",
                fmt::format("{} labels are given, but {} has {} classes", labels.size(),
                            quoted(file.path), layout.labels.size()),
                "give one name for each class, in order")
        .with_values(std::to_string(labels.size()), std::to_string(layout.labels.size()));
  }
  layout.labels = labels;
}

int find_class(const Labels& labels, const std::string& name) {
  if (const auto found = std::ranges::find(labels, name); found != labels.end()) {
    return static_cast<int>(found - labels.begin());
  }
  int number = -1;
  const char* const end = name.data() + name.size();
  if (std::from_chars(name.data(), end, number).ptr == end && number >= 0 &&
      number < std::ssize(labels)) {
    return number;
  }
  constexpr std::size_t kMostListed = 100;
  throw Error(
      "misconfig.option", fmt::format("the model has no class '{}'", name),
      fmt::format("use a number from 0 to {}, or a name: {}{}", labels.size() - 1,
                  fmt::join(std::span(labels).first(std::min(labels.size(), kMostListed)), ", "),
                  labels.size() > kMostListed ? ", ..." : ""));
}

std::vector<int> wanted_class_ids(const Layout& layout, const std::vector<std::string>& names) {
  std::vector<int> ids = layout.class_ids;
  if (ids.empty()) {
    ids.resize(layout.labels.size());
    std::iota(ids.begin(), ids.end(), 0);
  }
  std::vector<bool> wanted(layout.labels.size(), names.empty());
  for (const std::string& name : names) {
    wanted[find_class(layout.labels, name)] = true;
  }
  std::ranges::replace_if(ids, [&](int id) { return id >= 0 && !wanted[id]; }, -1);
  return ids;
}

Columns columns_in(const Tensor& output, const OutputColumns& where) {
  const Shape& strides = output.strides();
  const std::int64_t column_stride = strides[where.column_axis()];
  return {.data = output.data<std::byte>() + where.first * column_stride * size_of(output.type()),
          .is_half = output.type() == DataType::Float16,
          .item_stride = strides[0],
          .candidate_stride = strides[where.candidate_axis],
          .column_stride = column_stride};
}

}  // namespace

void validate(const ModelOptions& options) {
  require_within("the confidence", options.confidence, 0.0F, 1.0F);
  require_within("the IoU threshold", options.iou, 0.0F, 1.0F);
  require_within("the most objects a frame", options.max_objects, 1, kMostObjects);
  if (options.size) {
    require_within("the input's width", options.size->width, 1, kLongestInputSide);
    require_within("the input's height", options.size->height, 1, kLongestInputSide);
  }
}

Detector Detector::of(const ModelFile& model, const ModelOptions& options) {
  Detector detector{
      .file = model.network, .options = options, .from_manifest = model.manifest.has_value()};
  const OnnxFile& file = *detector.file;
  if (!takes_one_image(file)) {
    throw unknown_layout(file, file.outputs);
  }
  const Size input =
      input_size(file, options.size, model.manifest ? model.manifest->input : recorded_size(file));
  detector.input = input;
  detector.layout =
      model.manifest ? model.manifest->layout : recognise({file, input, file.outputs});
  detector.layout.normalisation.apply_to(detector.layout.format);
  if (!options.labels.empty()) {
    rename_classes(detector.layout, options.labels, file);
  }

  require_multiples(input, detector.layout.size_multiple);
  detector.class_ids = wanted_class_ids(detector.layout, options.classes);
  return detector;
}

Head Detector::head_in(std::span<const Tensor> outputs) const {
  std::vector<TensorSpec> actual = file->outputs;
  for (std::size_t index = 0; index < actual.size(); ++index) {
    actual[index].shape = outputs[index].shape();
  }
  const Evidence evidence{*file, input, actual};
  if (from_manifest) {
    require_fit(layout, evidence);
  } else if (const Layout confirmed = recognise(evidence);
             confirmed.family != layout.family || confirmed.labels.size() != layout.labels.size()) {
    throw unknown_layout(*file, actual);
  }
  const auto tensor_of = [&](const OutputColumns& where) -> const Tensor& {
    return outputs[std::ranges::find(actual, where.output, &TensorSpec::name) - actual.begin()];
  };
  const Tensor& scores = tensor_of(layout.scores);
  return {.score_rule = layout.score_rule,
          .box_rule = layout.box_rule,
          .scores = columns_in(scores, layout.scores),
          .boxes = columns_in(tensor_of(layout.boxes), layout.boxes),
          .candidates = static_cast<int>(scores.shape()[layout.scores.candidate_axis]),
          .classes = static_cast<int>(class_ids.size()),
          .input = input};
}

}  // namespace zerohop
