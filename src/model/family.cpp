#include "model/family.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "model/labels.hpp"

namespace zerohop {
namespace {

// Dynamic axes can make one output fit several, so those that have more evidence come first.
constexpr std::array kFamilies{recognise_rtdetr, recognise_end_to_end, recognise_yolov5,
                               recognise_yolov8, recognise_yolox,      recognise_detr};

}  // namespace

std::string describe(std::span<const TensorSpec> specs) {
  std::vector<std::string> parts;
  for (const TensorSpec& spec : specs) {
    parts.push_back(
        fmt::format("{} {} {}", spec.name, to_string(spec.type), to_string(spec.shape)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool is_table_of_floats(const TensorSpec& output) {
  const auto is_sane = [](std::int64_t extent) {
    return extent != 0 && extent <= kLongestOutputAxis;
  };
  return output.shape.rank() == 3 && std::ranges::all_of(output.shape, is_sane) &&
         (output.type == DataType::Float32 || output.type == DataType::Float16);
}

void require_multiples(Size input, int multiple) {
  if (input.width % multiple != 0 || input.height % multiple != 0) {
    throw Error("misconfig.option",
                fmt::format("the model cannot take {}x{}", input.width, input.height),
                fmt::format("use multiples of {}, such as {}x{}", multiple,
                            round_up(input.width, multiple), round_up(input.height, multiple)))
        .with_values(to_string(input), fmt::format("multiples of {}", multiple));
  }
}

bool takes_one_image(const OnnxFile& file) {
  if (file.inputs.size() != 1) {
    return false;
  }
  const TensorSpec& input = file.inputs[0];
  const auto is_side = [](std::int64_t extent) {
    return extent == Shape::kDynamic || (extent >= 1 && extent <= kLongestInputSide);
  };
  return (input.type == DataType::Float32 || input.type == DataType::Float16) &&
         input.shape.rank() == 4 && input.shape[1] == 3 && is_side(input.shape[2]) &&
         is_side(input.shape[3]);
}

std::optional<Size> exported_size(const OnnxFile& file) {
  if (!takes_one_image(file)) {
    return std::nullopt;
  }
  const Shape& shape = file.inputs[0].shape;
  if (shape[2] == Shape::kDynamic || shape[3] == Shape::kDynamic) {
    return std::nullopt;
  }
  return Size{static_cast<int>(shape[3]), static_cast<int>(shape[2])};
}

void Normalisation::apply_to(InputFormat& format) const {
  for (int channel = 0; channel < 3; ++channel) {
    format.gain[channel] = 1 / (divisor * deviation[channel]);
    format.offset[channel] = (0 - mean[channel]) / deviation[channel];
  }
}

std::string_view Evidence::metadata(const std::string& key) const {
  const auto found = file.metadata.find(key);
  return found == file.metadata.end() ? std::string_view() : found->second;
}

std::int64_t Evidence::cells(int finest, int coarsest) const {
  std::int64_t count = 0;
  for (int stride = finest; stride <= coarsest; stride *= 2) {
    count += std::int64_t{input.width / stride} * (input.height / stride);
  }
  return count;
}

bool Evidence::is_grid(std::int64_t count, int finest, int coarsest) const {
  return count == Shape::kDynamic || count == cells(finest, coarsest);
}

Labels Evidence::labels(std::int64_t classes) const {
  const std::string_view text = metadata("names");
  if (text.empty()) {
    return default_labels(static_cast<int>(classes));
  }
  const std::optional<Labels> names = parse_names(text);
  if (!names) {
    throw Error("model.labels",
                fmt::format("the class names in {} cannot be read", quoted(file.path)),
                "export it again, or store them as {0: 'name', 1: ...}");
  }
  if (classes != Shape::kDynamic && std::ssize(*names) != classes) {
    throw Error("model.labels",
                fmt::format("{} names {} classes, but its output has {}", quoted(file.path),
                            names->size(), classes),
                "export it again")
        .with_values(std::to_string(names->size()), std::to_string(classes));
  }
  return *names;
}

Layout yolo_layout(std::string family, const Evidence& evidence) {
  return {.family = std::move(family),
          .format = {.fit = Fit::Centred, .padding = 114},
          .normalisation = {.divisor = 255},
          .size_multiple = evidence.metadata("stride") == "64" ? 64 : 32};
}

Layout recognise(const Evidence& evidence) {
  if (std::ranges::all_of(evidence.outputs, is_table_of_floats)) {
    for (const auto& family : kFamilies) {
      if (std::optional<Layout> layout = family(evidence)) {
        return *layout;
      }
    }
  }
  throw unknown_layout(evidence.file, evidence.outputs);
}

Error fixed_size(const OnnxFile& file, Size exported, Size wanted, std::string_view reason) {
  return Error("model.fixed_size",
               fmt::format("{} was exported for {}, and cannot take {} since {}", quoted(file.path),
                           to_string(exported), to_string(wanted), reason),
               "leave out --size, or export it at that size or with dynamic axes")
      .with_values(to_string(wanted), to_string(exported));
}

Error unknown_layout(const OnnxFile& file, std::span<const TensorSpec> outputs) {
  const auto task = file.metadata.find("task");
  return {"model.unknown_layout",
          fmt::format("{} is no detector that zerohop knows: it takes {} and gives {}{}",
                      quoted(file.path), describe(file.inputs), describe(outputs),
                      task == file.metadata.end() ? "" : ", for the task '" + task->second + "'"),
          "use a stock export of a YOLO, YOLOX, DETR or RT-DETR detector, or write it a manifest "
          "as docs/packages.md describes"};
}

}  // namespace zerohop
