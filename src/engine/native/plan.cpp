#include "engine/native/plan.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/data_types.hpp"
#include "engine/native/passes.hpp"

namespace zerohop::native {
namespace {

const char* name_of(Function function) {
  constexpr std::array kNames{
      "copy",   "relu", "relu6", "sigmoid", "hard-sigmoid", "silu",          "hard-swish", "gelu",
      "exp",    "log",  "sqrt",  "floor",   "sin",          "cos",           "tanh",       "erf",
      "is-nan", "add",  "sub",   "mul",     "div",          "quotient",      "remainder",  "modulo",
      "pow",    "min",  "max",   "equal",   "less",         "less-or-equal", "select"};
  static_assert(kNames.size() == kFunctions);
  return kNames[static_cast<std::size_t>(function)];
}

const char* name_of(Reduction kind) {
  constexpr std::array kNames{"sum", "mean", "norm", "product", "largest", "place-of-largest"};
  static_assert(kNames.size() == kReductions);
  return kNames[static_cast<std::size_t>(kind)];
}

struct Describe {
  static std::string window(const Window& window) {
    const auto& [y, x] = window;
    return fmt::format("{}x{} stride {}x{} dilation {}x{} pad {},{},{},{}", y.size, x.size,
                       y.stride, x.stride, y.dilation, x.dilation, y.pad_before, x.pad_before,
                       y.pad_after, x.pad_after);
  }

  std::string operator()(const Convolve& step) const {
    const std::string kind =
        step.is_dense ? "dense"
                      : fmt::format("convolve {} groups {}", window(step.window), step.groups);
    return fmt::format("{} {}{}", kind, name_of(step.activation),
                       step.rectifies_sum ? " then relu" : "");
  }
  std::string operator()(const MaxPool& step) const { return "max-pool " + window(step.window); }
  std::string operator()(const Upsample& /*step*/) const { return "upsample"; }
  std::string operator()(const Resample& /*step*/) const { return "resample"; }
  std::string operator()(const SampleGrid& /*step*/) const { return "sample-grid"; }
  std::string operator()(const Elementwise& step) const { return name_of(step.function); }
  std::string operator()(const Softmax& step) const {
    return fmt::format("softmax axis {}", step.axis);
  }
  std::string operator()(const Expectation& step) const {
    return fmt::format("expectation axis {}", step.axis);
  }
  std::string operator()(const Reduce& step) const {
    return fmt::format("{} axis {}", name_of(step.kind), step.axis);
  }
  std::string operator()(const Normalize& step) const {
    const bool is_layer = step.kind == Normalize::Kind::Layer;
    return fmt::format("{} axis {}", is_layer ? "layer-norm" : "unit-length", step.axis);
  }
  std::string operator()(const Rank& step) const { return fmt::format("rank axis {}", step.axis); }
  std::string operator()(const Pick& step) const { return fmt::format("pick axis {}", step.axis); }
  std::string operator()(const MatMul& /*step*/) const { return "matmul"; }
  std::string operator()(const Attend& /*step*/) const { return "attend"; }
};

/// Such as f16[1,8,4,4]/128:128,1,32,8: the shape, then the strides of items and of each axis.
std::string describe(const Plan& plan, const View& view) {
  const Storage& storage = plan.storage_of(view);
  return fmt::format("{}{}[{}]/{}:{}", is_floating(storage.format.type) ? 'f' : 'i',
                     8 * storage.element_bytes(), fmt::join(view.layout.shape, ","),
                     storage.item_stride(), fmt::join(view.layout.strides, ","));
}

std::string place_of(const Plan& plan, const View& view) {
  const Storage& storage = plan.storage_of(view);
  return fmt::format("{}+{}", storage.is_constant ? "constants" : "arena",
                     storage.offset + view.layout.offset * storage.element_bytes());
}

}  // namespace

bool Plan::multiplies_integers(const Step& step) const {
  return std::holds_alternative<Convolve>(step.computation) &&
         storage_of(step.inputs[Convolve::Weights]).format.is_quantised();
}

std::string Plan::precision() const {
  const auto integer =
      std::ranges::count_if(steps, [this](const Step& step) { return multiplies_integers(step); });
  const auto all = std::ranges::count_if(
      steps, [](const Step& step) { return std::holds_alternative<Convolve>(step.computation); });
  return integer == 0 ? "FP16"
                      : fmt::format("INT8 in {} of {} convolutions, else FP16", integer, all);
}

std::vector<Tensor> Plan::tensors_in(const Buffer& arena, const std::vector<View>& views) const {
  std::vector<Tensor> tensors;
  for (const View& view : views) {
    const Storage& storage = storage_of(view);
    Layout layout = view.layout;
    layout.shape[0] = batch;
    layout.strides[0] = storage.item_stride();
    const std::size_t skipped = layout.offset * storage.element_bytes();
    tensors.emplace_back(arena.slice(storage.offset + skipped, bytes_of(storage) - skipped),
                         storage.format.type, layout.shape, layout.strides);
  }
  return tensors;
}

Plan compile(const OnnxFile& file, std::span<const Shape> input_shapes, int batch) {
  Graph graph = import_graph(file, input_shapes);
  rewrite(graph);
  Plan plan = lower(graph, batch);
  remove_copies(plan);
  pack_arena(plan);
  return plan;
}

bool is_aligned_image(const Layout& layout, std::int64_t group) {
  const std::int64_t pitch = layout.strides[3];
  return layout.strides[1] == 1 && pitch >= layout.shape[1] && pitch % group == 0 &&
         layout.strides[2] == layout.shape[3] * pitch && layout.offset % group == 0;
}

bool has_aligned_rows(const Layout& layout) {
  return has_aligned_lines(layout, layout.shape.rank() - 1, kChannelGroup);
}

std::string signature(const Plan& plan, const Step& step) {
  std::string text = std::visit(Describe(), step.computation);
  for (const View& input : step.inputs) {
    text += " " + describe(plan, input);
  }
  return text + " -> " + describe(plan, step.output);
}

std::string to_string(const Plan& plan) {
  std::string text = fmt::format("batch {}, {} bytes of arena, {} of constants\n", plan.batch,
                                 plan.arena_bytes, plan.constants.size());
  for (std::size_t index = 0; index < plan.steps.size(); ++index) {
    const Step& step = plan.steps[index];
    text += fmt::format("{} {}: {} at {}, after {}\n", index, step.name, signature(plan, step),
                        place_of(plan, step.output), step.after);
  }
  return text;
}

}  // namespace zerohop::native
