#include <algorithm>
#include <optional>
#include <utility>

#include "core/data_types.hpp"
#include "engine/native/constants.hpp"
#include "engine/native/lower_convolution.hpp"
#include "engine/native/narrowing.hpp"
#include "engine/native/passes.hpp"

namespace zerohop::native {
namespace {

class Lowering : PlanBuilder {
 public:
  Lowering(const Graph& graph, int batch)
      : PlanBuilder(batch),
        graph_(graph),
        trunk_(find_trunk(graph)),
        codings_(find_codings(graph)),
        views_(graph.size()) {}

  Plan run() {
    plan().constants.reserve(likely_constant_bytes(graph_));
    for (id_ = 0; id_ < graph_.size(); ++id_) {
      // Constants are laid out when they are used, in the form that their user wants.
      if (!node().as<Constant>()) {
        set_name(node().name);
        views_[id_] =
            std::visit([this](const auto& kind) { return lower(kind); }, node().operation);
      }
    }
    for (const NodeId input : graph_.inputs) {
      plan().inputs.push_back(view_of(input));
    }
    for (std::size_t index = 0; index < graph_.outputs.size(); ++index) {
      plan().outputs.push_back(as_output(graph_.outputs[index], graph_.output_types[index]));
    }
    return std::move(plan());
  }

 private:
  const Node& node() const { return graph_[id_]; }
  Format floating_format() const { return trunk_[id_] ? kHalf : kFloat; }
  Format result_format() const {
    const std::optional<Coding>& coding = codings_[id_];
    return coding ? Format{DataType::Int8, *coding} : floating_format();
  }
  View operand(int index) { return view_of(node().inputs[index]); }

  std::vector<View> operands() {
    std::vector<View> views(node().inputs.size());
    std::ranges::transform(node().inputs, views.begin(), [this](NodeId id) { return view_of(id); });
    return views;
  }

  View view_of(NodeId id) {
    std::optional<View>& view = views_[id];
    if (!view) {
      view = add_constant(plan(), graph_.elements(id), graph_[id].shape, DataType::Float32,
                          row_major(graph_[id].shape));
    }
    return *view;
  }

  View as_output(NodeId id, DataType declared) {
    set_name(graph_[id].name);
    const View view = view_of(id);
    if (!is_floating(declared)) {
      return dense_copy(view, {declared});
    }
    return is_constant(view) || format_of(view).is_quantised() ? dense_copy(view, kFloat) : view;
  }

  /// Emits a step that makes an image of its first input's format, padding included.
  View emit_image(const Computation& computation, const std::vector<View>& inputs) {
    const Format format = format_of(inputs.front());
    const View image = add_image(node().shape, format, format.channel_group());
    emit(computation, inputs, with_channels(image, image.layout.strides[3]));
    return image;
  }

  /// Emits a step that works on each line of its first input.
  View emit_for_lines(const Computation& computation) {
    return emit(computation, operands(), add_result(result_format(), {operand(0)}));
  }

  /// A new result whose axes nest like those of the largest of `models`, so kernels walk both in
  /// step.
  View add_result(const Format& format, const std::vector<View>& models) {
    const auto weight = [this](const View& view) {
      const Layout& layout = view.layout;
      std::int64_t distinct = is_constant(view) ? 0 : 1;
      for (int axis = 0; axis < layout.shape.rank(); ++axis) {
        distinct *= layout.strides[axis] == 0 ? 1 : layout.shape[axis];
      }
      return distinct;
    };
    return add_dense(format, dense_like(node().shape, std::ranges::max(models, {}, weight).layout));
  }

  View lower(const Input& /*input*/) {
    const Shape& shape = node().shape;
    if (shape.rank() == 4 && trunk_[id_]) {
      return add_image(shape, kHalf, shape[1] <= kNarrowChannels ? kNarrowChannels : kChannelGroup);
    }
    return add_dense(floating_format(), row_major(shape));
  }

  View lower(const Quantize& quantize) {
    const View source = operand(0);
    const Format format{DataType::Int8, quantize.coding};
    return format_of(source) == format ? source : copy(source, add_result(format, {source}));
  }

  View lower(const Convolve& /*convolve*/) {
    const bool has_residual = node().inputs.size() > Convolve::Residual;
    return lower_convolution(
        *this, graph_, node(), operand(Convolve::Image),
        has_residual ? std::optional(operand(Convolve::Residual)) : std::nullopt, result_format());
  }

  View lower(const MaxPool& pool) { return emit_image(pool, {as_image(operand(0))}); }
  View lower(const Upsample& upsample) { return emit_image(upsample, {as_image(operand(0))}); }

  View lower(const Resample& resample) {
    return emit_image(resample, {as_image(operand(Resample::Image), kHalf, kChannelGroup),
                                 operand(Resample::Rows), operand(Resample::Columns)});
  }

  View lower(const SampleGrid& sample) {
    return emit(sample, operands(), add_result(result_format(), {operand(SampleGrid::Image)}));
  }

  View lower(const Elementwise& elementwise) {
    std::vector<View> inputs = operands();
    for (View& input : inputs) {
      input.layout = broadcast(input.layout, node().shape);
    }
    return emit(elementwise, inputs, add_result(result_format(), inputs));
  }

  View lower(const Softmax& softmax) { return emit_for_lines(softmax); }
  View lower(const Expectation& expectation) { return emit_for_lines(expectation); }
  View lower(const Reduce& reduce) { return emit_for_lines(reduce); }
  View lower(const Normalize& normalize) { return emit_for_lines(normalize); }
  View lower(const Rank& rank) { return emit_for_lines(rank); }

  View lower(const Pick& pick) {
    const View values = operand(Pick::Values);
    View indices = operand(Pick::Indices);
    indices.layout = broadcast(indices.layout, node().shape);
    return emit(pick, {values, indices}, add_result(result_format(), {values}));
  }

  View lower(const Attend& attend) {
    const Shape& shape = node().shape;
    const int tokens = shape.rank() - 2;
    std::vector<View> inputs = operands();
    for (View& input : inputs) {
      if (format_of(input) != kHalf || !has_aligned_rows(input.layout)) {
        input = dense_copy(input, kHalf);
      }
      const Shape own = input.layout.shape;
      const Shape matrices = with_extent(shape, tokens, own[own.rank() - 2]);
      input.layout =
          broadcast(input.layout, with_extent(matrices, tokens + 1, own[own.rank() - 1]));
    }
    // A token's heads lie side by side, as the layer that follows wants them.
    return emit(attend, inputs,
                add_dense(kHalf, nested_at(shape, tokens, std::max(tokens - 1, 0))));
  }

  View lower(const MatMul& product) {
    const Shape& shape = node().shape;
    View left = operand(0);
    View right = operand(1);
    const std::int64_t depth = left.layout.shape[left.layout.shape.rank() - 1];
    left.layout = broadcast(left.layout, with_extent(shape, shape.rank() - 1, depth));
    right.layout = broadcast(right.layout, with_extent(shape, shape.rank() - 2, depth));
    return emit(product, {left, right}, add_dense(result_format(), row_major(shape)));
  }

  /// The inputs, with neighbours that already lie side by side, as after a Split, joined.
  std::vector<View> joined_parts(int axis) {
    std::vector<View> parts;
    for (const NodeId input : node().inputs) {
      const View part = view_of(input);
      if (!parts.empty() && parts.back().storage == part.storage) {
        Layout& last = parts.back().layout;
        if (sliced(last, axis, last.shape[axis], part.layout.shape[axis]) == part.layout) {
          last.shape[axis] += part.layout.shape[axis];
          continue;
        }
      }
      parts.push_back(part);
    }
    return parts;
  }

  View lower(const Concat& concat) {
    const std::vector<View> parts = joined_parts(concat.axis);
    const Format first = format_of(parts.front());
    const auto is_alike = [&](const View& part) { return format_of(part) == first; };
    const bool keeps_format =
        !codings_[id_] && first != kFloat && std::ranges::all_of(parts, is_alike);
    const View whole = add_result(keeps_format ? first : result_format(), parts);
    std::int64_t start = 0;
    for (const View& part : parts) {
      const std::int64_t count = part.layout.shape[concat.axis];
      copy(part, {whole.storage, sliced(whole.layout, concat.axis, start, count)});
      start += count;
    }
    return whole;
  }

  View lower(const Pad& pad) {
    const View source = operand(0);
    const View whole = add_result(floating_format(), {source});
    plan().storages[whole.storage].is_padded = true;
    Layout inside = whole.layout;
    for (int axis = 0; axis < inside.shape.rank(); ++axis) {
      inside = sliced(inside, axis, pad.before[axis], source.layout.shape[axis]);
    }
    copy(source, {whole.storage, inside});
    return whole;
  }

  /// Reshape, Expand, Transpose and Slice. Only the first may have to move elements.
  template <class Rearrangement>
  View lower(const Rearrangement& /*rearrangement*/) {
    const View source = operand(0);
    const std::optional<Layout> layout = view_through(node(), source.layout);
    return layout ? View{source.storage, *layout} : as_shape(source, node().shape);
  }

  const Graph& graph_;
  std::vector<bool> trunk_;
  std::vector<std::optional<Coding>> codings_;
  std::vector<std::optional<View>> views_;
  NodeId id_ = 0;
};

}  // namespace

Plan lower(const Graph& graph, int batch) {
  return Lowering(graph, batch).run();
}

}  // namespace zerohop::native
