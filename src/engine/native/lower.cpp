#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "core/half.hpp"
#include "engine/native/passes.hpp"

namespace zerohop::native {
namespace {

/// Whether each node's result reaches a convolution. FP16 is enough for those; what follows the
/// last convolutions, such as arithmetic on pixel coordinates, is done in FP32.
std::vector<bool> find_trunk(const Graph& graph) {
  std::vector<bool> trunk(graph.size());
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    for (const NodeId input : graph[id].inputs) {
      trunk[input] = trunk[input] || trunk[id] || graph[id].as<Convolve>() != nullptr;
    }
  }
  return trunk;
}

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape[axis] = extent;
  return shape;
}

View with_channels(View image, std::int64_t channels) {
  image.layout.shape[1] = channels;
  return image;
}

class Lowering {
 public:
  Lowering(const Graph& graph, int batch)
      : graph_(graph), trunk_(find_trunk(graph)), views_(graph.size()), plan_{.batch = batch} {}

  Plan run() {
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
      plan_.outputs.push_back(is_constant(view) ? dense_copy(view) : view);
    }
    return std::move(plan_);
  }

 private:
  const Node& node() const { return graph_[id_]; }
  DataType result_type() const { return trunk_[id_] ? DataType::Float16 : DataType::Float32; }
  DataType type_of(const View& view) const { return plan_.storage_of(view).type; }
  bool is_constant(const View& view) const { return plan_.storage_of(view).is_constant; }
  View operand(int index) { return view_of(node().inputs[index]); }

  View view_of(NodeId id) {
    std::optional<View>& view = views_[id];
    if (!view) {
      view = add_constant<float>(id, row_major(graph_[id].shape));
    }
    return *view;
  }

  View add_storage(const Storage& storage, const Layout& layout) {
    plan_.storages.push_back(storage);
    return {static_cast<int>(plan_.storages.size()) - 1, layout};
  }

  View add_dense(DataType type, const Layout& layout) {
    return add_storage({type, layout.shape.elements()}, layout);
  }

  View add_image(const Shape& shape, std::int64_t group = kChannelGroup) {
    const std::int64_t pitch = round_up(shape[1], group);
    return add_storage({.elements = shape[2] * shape[3] * pitch, .is_padded = pitch != shape[1]},
                       channels_last(shape, pitch));
  }

  /// `layout` is dense, and may be larger than the constant: the rest is zeros.
  template <class Element>
  View add_constant(NodeId id, const Layout& layout) {
    std::vector<Element> packed(layout.shape.elements());
    auto element = graph_.elements(id).begin();
    for (const std::int64_t offset : offsets_of({graph_[id].shape, layout.strides})) {
      packed[offset] = static_cast<Element>(static_cast<float>(*element++));
    }
    const std::size_t offset = round_up(plan_.constants.size(), kStorageAlignment);
    plan_.constants.resize(offset + packed.size() * sizeof(Element));
    std::memcpy(&plan_.constants[offset], packed.data(), packed.size() * sizeof(Element));
    const DataType type = sizeof(Element) == 2 ? DataType::Float16 : DataType::Float32;
    return add_storage(
        {.type = type, .elements = std::ssize(packed), .is_constant = true, .offset = offset},
        layout);
  }

  View emit(const Computation& computation, std::vector<View> inputs, const View& output) {
    plan_.steps.push_back({node().name, computation, std::move(inputs), output});
    return output;
  }

  View copy(const View& from, const View& to) { return emit(Elementwise{}, {from}, to); }

  View dense_copy(const View& view) {
    return copy(view, add_dense(type_of(view), row_major(view.layout.shape)));
  }

  /// The view as kernels on images want it, padding included; a copy if need be.
  View as_image(const View& view, std::int64_t group = kChannelGroup) {
    const Storage storage = plan_.storage_of(view);
    const Layout& layout = view.layout;
    const std::int64_t channels = round_up(layout.shape[1], group);
    const bool has_padding = storage.is_padded && layout.strides[3] == channels;
    const bool fits = storage.type == DataType::Float16 && is_aligned_image(layout, group) &&
                      (channels == layout.shape[1] || has_padding);
    return with_channels(fits ? view : copy(view, add_image(layout.shape, group)), channels);
  }

  /// Emits a step that writes a new image, padding included.
  View emit_image(const Computation& computation, std::vector<View> inputs) {
    const View image = add_image(node().shape);
    emit(computation, std::move(inputs), with_channels(image, image.layout.strides[3]));
    return image;
  }

  /// A new result whose axes nest like those of the largest of `models`, so kernels walk both in
  /// step.
  View add_result(DataType type, const std::vector<View>& models) {
    const auto weight = [this](const View& view) {
      const Layout& layout = view.layout;
      std::int64_t distinct = is_constant(view) ? 0 : 1;
      for (int axis = 0; axis < layout.shape.rank(); ++axis) {
        distinct *= layout.strides[axis] == 0 ? 1 : layout.shape[axis];
      }
      return distinct;
    };
    return add_dense(type, dense_like(node().shape, std::ranges::max(models, {}, weight).layout));
  }

  View lower(const Input& /*input*/) {
    const Shape& shape = node().shape;
    if (shape.rank() == 4 && trunk_[id_]) {
      return add_image(shape, shape[1] <= kNarrowChannels ? kNarrowChannels : kChannelGroup);
    }
    return add_dense(result_type(), row_major(shape));
  }

  View lower(Convolve convolve) {
    const View source = operand(Convolve::Image);
    const std::int64_t channels = source.layout.shape[1];
    const std::int64_t filters = node().shape[1];
    const bool is_narrow = convolve.groups == 1 && source.layout.strides[3] == kNarrowChannels;
    View image = as_image(source, is_narrow ? kNarrowChannels : kChannelGroup);
    const View result = add_image(node().shape);
    const Window& window = convolve.window;

    // Padding gets zero weights, except among groups, where it would shift their bounds.
    Shape shape{result.layout.strides[3], image.layout.shape[1], window.y.size, window.x.size};
    Layout weights = channels_last(shape, shape[1]);
    if (convolve.groups > 1 && convolve.groups == channels && channels == filters) {
      shape[1] = 1;
      convolve.groups = static_cast<int>(shape[0]);
      weights = {shape, {1, 1, shape[3] * shape[0], shape[0]}};
    } else if (convolve.groups > 1) {
      shape = graph_[node().inputs[Convolve::Weights]].shape;
      weights = channels_last(shape, shape[1]);
      image = with_channels(image, channels);
    }

    std::vector<View> inputs{
        image, add_constant<Half>(node().inputs[Convolve::Weights], weights),
        add_constant<Half>(node().inputs[Convolve::Bias], row_major({shape[0]}))};
    if (node().inputs.size() > Convolve::Residual) {
      inputs.push_back(with_channels(as_image(operand(Convolve::Residual)), shape[0]));
    }
    emit(convolve, std::move(inputs), with_channels(result, shape[0]));
    return result;
  }

  View lower(const MaxPool& pool) { return emit_image(pool, {as_image(operand(0))}); }
  View lower(const Upsample& upsample) { return emit_image(upsample, {as_image(operand(0))}); }

  View lower(const Elementwise& elementwise) {
    std::vector<View> inputs;
    for (const NodeId input : node().inputs) {
      const View view = view_of(input);
      inputs.push_back({view.storage, broadcast(view.layout, node().shape)});
    }
    return emit(elementwise, inputs, add_result(result_type(), inputs));
  }

  View lower(const Softmax& softmax) {
    return emit(softmax, {operand(0)}, add_result(result_type(), {operand(0)}));
  }

  View lower(const Expectation& expectation) {
    return emit(expectation, {operand(0), operand(1)}, add_result(result_type(), {operand(0)}));
  }

  View lower(const MatMul& product) {
    const Shape& shape = node().shape;
    View left = operand(0);
    View right = operand(1);
    const std::int64_t depth = left.layout.shape[left.layout.shape.rank() - 1];
    left.layout = broadcast(left.layout, with_extent(shape, shape.rank() - 1, depth));
    right.layout = broadcast(right.layout, with_extent(shape, shape.rank() - 2, depth));
    return emit(product, {left, right}, add_dense(result_type(), row_major(shape)));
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
    const auto is_half = [this](const View& part) { return type_of(part) == DataType::Float16; };
    const DataType type = std::ranges::all_of(parts, is_half) ? DataType::Float16 : result_type();
    const View whole = add_result(type, parts);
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
    return {dense_copy(source).storage, row_major(node().shape)};
  }

  const Graph& graph_;
  std::vector<bool> trunk_;
  std::vector<std::optional<View>> views_;
  Plan plan_;
  NodeId id_ = 0;
};

}  // namespace

Plan lower(const Graph& graph, int batch) {
  return Lowering(graph, batch).run();
}

}  // namespace zerohop::native
