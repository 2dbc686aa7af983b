#include "model/trial_inputs.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

#include <fmt/format.h>

#include "core/data_types.hpp"
#include "core/files.hpp"
#include "engine/batching.hpp"
#include "kernels/rearrange/rearranger.hpp"
#include "model/ports.hpp"

namespace zerohop {
namespace {

Shape usual_shape(const LoadedModel& model, const TensorSpec& input) {
  if (model.recognised) {
    return model.image_input().shape;
  }
  Shape shape = input.shape;
  if (shape[0] == Shape::kDynamic) {
    shape[0] = 1;
  }
  if (const std::optional<Size>& size = model.options.size; size && shape.rank() == 4) {
    shape[2] = size->height;
    shape[3] = size->width;
  }
  return shape;
}

}  // namespace

std::vector<TensorSpec> trial_specs(const LoadedModel& model,
                                    const std::map<std::string, Shape>& shapes) {
  const OnnxFile& file = *model.file;
  for (const auto& [name, shape] : shapes) {
    if (std::ranges::count(file.inputs, name, &TensorSpec::name) == 0) {
      throw Error("misconfig.input_shape",
                  fmt::format("{} has no input '{}'", quoted(file.path), name),
                  "name one of " + describe(file.inputs))
          .with_values(name, describe(file.inputs));
    }
  }
  std::vector<TensorSpec> specs = file.inputs;
  for (TensorSpec& spec : specs) {
    const bool is_given = shapes.contains(spec.name);
    spec.shape = is_given ? shapes.at(spec.name) : usual_shape(model, spec);
    if (!is_fixed(spec.shape) || (!is_given && file.unranked.contains(spec.name))) {
      throw Error("misconfig.input_shape",
                  fmt::format("{} leaves the shape of '{}' open", quoted(file.path), spec.name),
                  "give it with --shape, or an image's size with --size")
          .with_values(to_string(spec.shape), "an extent for each axis");
    }
  }
  return Ports::of_inputs(model).choose(specs);
}

Tensor trial_tensor(const TensorSpec& spec) {
  static_assert(std::endian::native == std::endian::little);
  Tensor tensor = Tensor::allocate(spec.type, spec.shape);
  const StridedElements elements{tensor.data<std::byte>(), spec.type};
  std::memset(elements.data, 0, tensor.buffer().size());
  std::mt19937 random(1);
  std::uniform_real_distribution<float> noise;
  const std::int64_t count = spec.shape.elements();
  for (std::int64_t index = 0; index < count; ++index) {
    if (is_floating(spec.type)) {
      store_real(elements, index, noise(random));
    } else {
      elements.data[index * size_of(spec.type)] = std::byte{1};
    }
  }
  return tensor;
}

}  // namespace zerohop
