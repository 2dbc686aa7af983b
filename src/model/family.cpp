#include "model/family.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/files.hpp"
#include "model/labels.hpp"

namespace zerohop {

std::string describe(std::span<const TensorSpec> specs) {
  std::vector<std::string> parts;
  for (const TensorSpec& spec : specs) {
    parts.push_back(
        fmt::format("{} {} {}", spec.name, to_string(spec.type), to_string(spec.shape)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

bool has_sane_axes(const TensorSpec& output, int rank) {
  const auto is_sane = [](std::int64_t extent) {
    return extent != 0 && extent <= kLongestOutputAxis;
  };
  return output.shape.rank() == rank && std::ranges::all_of(output.shape, is_sane);
}

bool is_floats(const TensorSpec& output, int rank) {
  return has_sane_axes(output, rank) &&
         (output.type == DataType::Float32 || output.type == DataType::Float16);
}

bool is_vector(const TensorSpec& output) {
  return is_floats(output, 2) ||
         (is_floats(output, 4) && output.shape[2] == 1 && output.shape[3] == 1);
}

bool is_map_of_integers(const TensorSpec& output) {
  const DataType type = output.type;
  return (type == DataType::UInt8 || type == DataType::Int32 || type == DataType::Int64) &&
         (has_sane_axes(output, 3) || (has_sane_axes(output, 4) && output.shape[1] == 1));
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
         input.shape.rank() == 4 && (input.shape[1] == 3 || input.shape[1] == Shape::kDynamic) &&
         is_side(input.shape[2]) && is_side(input.shape[3]);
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

const TensorSpec* Evidence::output(std::string_view name) const {
  const auto found = std::ranges::find(outputs, name, &TensorSpec::name);
  return found == outputs.end() ? nullptr : &*found;
}

const TensorSpec* Evidence::only_table() const {
  return outputs.size() == 1 && is_floats(outputs[0], 3) ? outputs.data() : nullptr;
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
          fmt::format("{} is no model that zerohop knows: it takes {} and gives {}{}",
                      quoted(file.path), describe(file.inputs), describe(outputs),
                      task == file.metadata.end() ? "" : ", for the task '" + task->second + "'"),
          "use a stock export of a family in docs/models.md, or write it a manifest as "
          "docs/packages.md describes"};
}

}  // namespace zerohop
