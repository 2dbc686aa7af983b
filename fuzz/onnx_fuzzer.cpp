#include <algorithm>
#include <vector>

#include "core/files.hpp"
#include "core/shared_library.hpp"
#include "engine/native/plan.hpp"
#include "harness.hpp"
#include "model/recipe.hpp"

namespace zerohop {
namespace {

constexpr std::int64_t kChosenExtent = 32;

/// Where the input pretends to lie. Its folder holds the weights that a seed keeps outside itself.
std::filesystem::path make_model_path() {
  const std::filesystem::path folder = own_library_folder() / "onnx-folder";
  write_file_atomically(folder / "weights.bin", std::string(256, '\0'));
  return folder / "fuzz.onnx";
}

void recognise_or_refuse(const ModelFile& model) {
  try {
    const Recipe recipe = Recipe::of(model, {});
    to_json(Manifest{recipe.input, recipe.layout});
  } catch (const Error& error) {
    ensure(error.code() != "internal.bug", error.what());
  }
}

Shape item_shape(const TensorSpec& input) {
  Shape shape = input.shape.rank() == 0 ? Shape{1, 3, kChosenExtent, kChosenExtent} : input.shape;
  shape[0] = 1;
  for (int axis = 1; axis < shape.rank(); ++axis) {
    shape[axis] = shape[axis] == Shape::kDynamic ? kChosenExtent : shape[axis];
  }
  return shape;
}

/// Kernels trust their views, and no sanitizer watches a GPU.
void require_in_bounds(const native::Plan& plan, const native::View& view) {
  const native::Layout& layout = view.layout;
  std::int64_t last = layout.offset;
  for (int axis = 0; axis < layout.shape.rank(); ++axis) {
    ensure(layout.shape[axis] > 0 && layout.strides[axis] >= 0, "a view is empty or runs backward");
    last += (layout.shape[axis] - 1) * layout.strides[axis];
  }
  ensure(layout.offset >= 0 && last < plan.storage_of(view).elements, "a view leaves its storage");
}

void require_in_bounds(const native::Plan& plan) {
  const auto require_all = [&plan](const std::vector<native::View>& views) {
    for (const native::View& view : views) {
      require_in_bounds(plan, view);
    }
  };
  require_all(plan.inputs);
  require_all(plan.outputs);
  for (const native::Step& step : plan.steps) {
    require_all(step.inputs);
    require_in_bounds(plan, step.output);
  }
}

}  // namespace

void fuzz(std::string_view input) {
  static const std::filesystem::path path = make_model_path();
  const auto file = OnnxFile::parse(input, path, OnnxFile::Origin::File);
  recognise_or_refuse({.network = file});

  std::vector<Shape> shapes(file->inputs.size());
  std::ranges::transform(file->inputs, shapes.begin(), item_shape);
  require_in_bounds(native::compile(*file, shapes, 2));
  file->self_contained();
}

}  // namespace zerohop
