#include <algorithm>
#include <optional>
#include <utility>

#include "engine/native/constants.hpp"
#include "engine/native/narrowing.hpp"
#include "engine/native/passes.hpp"

namespace zerohop::native {
namespace {

constexpr Format kHalf{DataType::Float16};
constexpr Format kFloat{DataType::Float32};

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

/// Bytes are never padded, so that every operand of a step pads its channels alike.
Format image_format(const Format& wanted, const Shape& shape) {
  return wanted.is_quantised() && shape[1] % kByteGroup == 0 ? wanted : kHalf;
}

View with_channels(View image, std::int64_t channels) {
  image.layout.shape[1] = channels;
  return image;
}

class Lowering {
 public:
  Lowering(const Graph& graph, int batch)
      : graph_(graph),
        trunk_(find_trunk(graph)),
        codings_(find_codings(graph)),
        views_(graph.size()),
        plan_{.batch = batch} {}

  Plan run() {
    plan_.constants.reserve(likely_constant_bytes(graph_));
    for (id_ = 0; id_ < graph_.size(); ++id_) {
      // Constants are laid out when they are used, in the form that their user wants.
      if (!node().as<Constant>()) {
        views_[id_] =
            std::visit([this](const auto& kind) { return lower(kind); }, node().operation);
      }
    }
    for (const NodeId input : graph_.inputs) {
      plan_.inputs.push_back(view_of(input));
    }
    for (const NodeId output : graph_.outputs) {
      id_ = output;
      const View view = view_of(output);
      const bool needs_copy = is_constant(view) || format_of(view).is_quantised();
      plan_.outputs.push_back(needs_copy ? dense_copy(view, kFloat) : view);
    }
    return std::move(plan_);
  }

 private:
  const Node& node() const { return graph_[id_]; }
  Format floating_format() const { return trunk_[id_] ? kHalf : kFloat; }
  Format result_format() const {
    const std::optional<Coding>& coding = codings_[id_];
    return coding ? Format{DataType::Int8, *coding} : floating_format();
  }
  Format format_of(const View& view) const { return plan_.storage_of(view).format; }
  bool is_constant(const View& view) const { return plan_.storage_of(view).is_constant; }
  View operand(int index) { return view_of(node().inputs[index]); }

  View view_of(NodeId id) {
    std::optional<View>& view = views_[id];
    if (!view) {
      view = add_constant(plan_, graph_.elements(id), graph_[id].shape, DataType::Float32,
                          row_major(graph_[id].shape));
    }
    return *view;
  }

  View add_storage(const Storage& storage, const Layout& layout) {
    plan_.storages.push_back(storage);
    return {static_cast<int>(plan_.storages.size()) - 1, layout};
  }

  View add_dense(const Format& format, const Layout& layout) {
    return add_storage({format, layout.shape.elements()}, layout);
  }

  View add_image(const Shape& shape, const Format& format, std::int64_t group) {
    const std::int64_t pitch = round_up(shape[1], group);
    return add_storage(
        {.format = format, .elements = shape[2] * shape[3] * pitch, .is_padded = pitch != shape[1]},
        channels_last(shape, pitch));
  }

  View emit(const Computation& computation, std::vector<View> inputs, const View& output) {
    plan_.steps.push_back({node().name, computation, std::move(inputs), output});
    return output;
  }

  View copy(const View& from, const View& to) { return emit(Elementwise{}, {from}, to); }

  View dense_copy(const View& view, const Format& format) {
    return copy(view, add_dense(format, row_major(view.layout.shape)));
  }

  /// The view as kernels on images want it, padding included; a copy if need be.
  View as_image(const View& view, const Format& format, std::int64_t group) {
    const Storage storage = plan_.storage_of(view);
    const Layout& layout = view.layout;
    const std::int64_t channels = round_up(layout.shape[1], group);
    const bool has_padding = storage.is_padded && layout.strides[3] == channels;
    const bool fits = storage.format == format && is_aligned_image(layout, group) &&
                      (channels == layout.shape[1] || has_padding);
    return with_channels(fits ? view : copy(view, add_image(layout.shape, format, group)),
                         channels);
  }

  View as_image(const View& view) {
    const Format format = image_format(format_of(view), view.layout.shape);
    return as_image(view, format, format.channel_group());
  }

  /// Emits a step that makes an image of its one input's format, padding included.
  View emit_image(const Computation& computation) {
    const View source = as_image(operand(0));
    const Format format = format_of(source);
    const View image = add_image(node().shape, format, format.channel_group());
    emit(computation, {source}, with_channels(image, image.layout.strides[3]));
    return image;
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

  /// The image, the weights and the bias, if the layer can multiply bytes.
  std::optional<std::vector<View>> integer_operands(const Convolve& convolve,
                                                    std::int64_t filters) {
    const View source = operand(Convolve::Image);
    const Format format = image_format(format_of(source), source.layout.shape);
    // Kernels pad with the byte 0, which must then mean 0.
    if (!format.is_quantised() || convolve.groups > 1 ||
        (format.coding.zero() != 0 && convolve.window.is_padded())) {
      return std::nullopt;
    }
    std::optional<std::vector<View>> operands =
        add_integer_weights(plan_, graph_, node(), filters, format.coding);
    if (operands) {
      operands->insert(operands->begin(), as_image(source));
    }
    return operands;
  }

  /// The same in FP16. A depthwise layer gains a group for each channel of padding.
  std::vector<View> half_operands(Convolve& convolve, std::int64_t filters) {
    const View source = operand(Convolve::Image);
    const std::int64_t channels = source.layout.shape[1];
    const bool is_narrow =
        convolve.groups == 1 && channels <= kNarrowChannels &&
        (source.layout.strides[3] == kNarrowChannels || format_of(source).is_quantised());
    View image = as_image(source, kHalf, is_narrow ? kNarrowChannels : kChannelGroup);
    const Window& window = convolve.window;

    // Padding gets zero weights, except among groups, where it would shift their bounds.
    Shape shape{filters, image.layout.shape[1], window.y.size, window.x.size};
    Layout weights = channels_last(shape, shape[1]);
    if (convolve.groups > 1 && convolve.groups == channels && channels == node().shape[1]) {
      shape[1] = 1;
      convolve.groups = static_cast<int>(shape[0]);
      weights = {shape, {1, 1, shape[3] * shape[0], shape[0]}};
    } else if (convolve.groups > 1) {
      shape = graph_[node().inputs[Convolve::Weights]].shape;
      weights = channels_last(shape, shape[1]);
      image = with_channels(image, channels);
    }

    const auto add = [this](Convolve::Operand index, const Layout& layout) {
      const NodeId id = node().inputs[index];
      return add_constant(plan_, graph_.elements(id), graph_[id].shape, DataType::Float16, layout);
    };
    return {image, add(Convolve::Weights, weights), add(Convolve::Bias, row_major({shape[0]}))};
  }

  View lower(Convolve convolve) {
    const Format format = image_format(result_format(), node().shape);
    const View result = add_image(node().shape, format, format.channel_group());
    const std::int64_t padded = result.layout.strides[3];
    std::optional<std::vector<View>> integers = integer_operands(convolve, padded);
    std::vector<View> inputs = integers ? std::move(*integers) : half_operands(convolve, padded);

    const std::int64_t filters = inputs[Convolve::Weights].layout.shape[0];
    if (node().inputs.size() > Convolve::Residual) {
      inputs.push_back(with_channels(as_image(operand(Convolve::Residual)), filters));
    }
    emit(convolve, std::move(inputs), with_channels(result, filters));
    return result;
  }

  View lower(const MaxPool& pool) { return emit_image(pool); }
  View lower(const Upsample& upsample) { return emit_image(upsample); }

  View lower(const Elementwise& elementwise) {
    std::vector<View> inputs;
    for (const NodeId input : node().inputs) {
      const View view = view_of(input);
      inputs.push_back({view.storage, broadcast(view.layout, node().shape)});
    }
    return emit(elementwise, inputs, add_result(result_format(), inputs));
  }

  View lower(const Softmax& softmax) {
    return emit(softmax, {operand(0)}, add_result(result_format(), {operand(0)}));
  }

  View lower(const Expectation& expectation) {
    return emit(expectation, {operand(0), operand(1)}, add_result(result_format(), {operand(0)}));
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

  /// Reshape, Expand, Transpose and Slice.
  template <class Rearrangement>
  View lower(const Rearrangement& /*rearrangement*/) {
    const View source = operand(0);
    if (const std::optional<Layout> layout = view_through(node(), source.layout)) {
      return {source.storage, *layout};
    }
    return {dense_copy(source, format_of(source)).storage, row_major(node().shape)};
  }

  const Graph& graph_;
  std::vector<bool> trunk_;
  std::vector<std::optional<Coding>> codings_;
  std::vector<std::optional<View>> views_;
  Plan plan_;
  NodeId id_ = 0;
};

}  // namespace

Plan lower(const Graph& graph, int batch) {
  return Lowering(graph, batch).run();
}

}  // namespace zerohop::native
