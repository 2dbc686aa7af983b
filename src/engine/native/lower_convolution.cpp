#include "engine/native/lower_convolution.hpp"

#include <array>
#include <utility>

#include "engine/native/constants.hpp"

namespace zerohop::native {
namespace {

Shape image_shape_of_rows(const Shape& rows) {
  const int last = rows.rank() - 1;
  return {1, rows[last], 1, elements_between(rows, 0, last)};
}

View rows_as_image(PlanBuilder& builder, const View& rows) {
  const Shape shape = image_shape_of_rows(rows.layout.shape);
  const View matrix = builder.as_shape(rows, {1, 1, shape[3], shape[1]});
  return {matrix.storage, transposed(matrix.layout, std::array{0, 3, 1, 2})};
}

View image_as_rows(PlanBuilder& builder, const View& image, const Shape& shape) {
  return builder.as_shape({image.storage, transposed(image.layout, std::array{0, 2, 3, 1})}, shape);
}

/// Whether the window cuts the image into patches, as a vision transformer's first layer does.
/// Kernels for windows take strides of up to 2.
bool cuts_patches(const Convolve& convolve) {
  const auto tiles = [](const Sweep& sweep) {
    return sweep.size > 2 && sweep == Sweep{.size = sweep.size, .stride = sweep.size};
  };
  return convolve.groups == 1 && tiles(convolve.window.y) && tiles(convolve.window.x);
}

class Layer {
 public:
  Layer(PlanBuilder& builder, const Graph& graph, const Node& node)
      : builder_(builder), graph_(graph), node_(node), convolve_(*node.as<Convolve>()) {}

  View run(const View& image, const std::optional<View>& residual, const Shape& shape,
           const Format& wanted) {
    const Format format = image_format(wanted, shape);
    const View result = builder_.add_image(shape, format, format.channel_group());
    const std::int64_t padded = result.layout.strides[3];
    std::optional<std::vector<View>> integers = integer_operands(image, padded);
    std::vector<View> inputs = integers ? std::move(*integers) : half_operands(image, padded);
    if (cuts_patches(convolve_)) {
      gather_patches(inputs[Convolve::Image], inputs[Convolve::Weights], shape);
    }

    const std::int64_t filters = inputs[Convolve::Weights].layout.shape[0];
    if (residual) {
      inputs.push_back(with_channels(builder_.as_image(*residual), filters));
    }
    builder_.emit(convolve_, std::move(inputs), with_channels(result, filters));
    return result;
  }

 private:
  /// The image, the weights and the bias, if the layer can multiply bytes.
  std::optional<std::vector<View>> integer_operands(const View& source, std::int64_t filters) {
    const Format format = image_format(builder_.format_of(source), source.layout.shape);
    // Kernels pad with the byte 0, which must then mean 0.
    if (!format.is_quantised() || convolve_.groups > 1 ||
        (format.coding.zero() != 0 && convolve_.window.is_padded())) {
      return std::nullopt;
    }
    std::optional<std::vector<View>> operands =
        add_integer_weights(builder_.plan(), graph_, node_, filters, format.coding);
    if (operands) {
      operands->insert(operands->begin(), builder_.as_image(source));
    }
    return operands;
  }

  /// The same in FP16. A depthwise layer gains a group for each channel of padding.
  std::vector<View> half_operands(const View& source, std::int64_t filters) {
    const std::int64_t channels = source.layout.shape[1];
    const bool is_narrow =
        convolve_.groups == 1 && !convolve_.is_dense && channels <= kNarrowChannels &&
        (source.layout.strides[3] == kNarrowChannels || builder_.format_of(source).is_quantised());
    View image = builder_.as_image(source, kHalf, is_narrow ? kNarrowChannels : kChannelGroup);
    const Window& window = convolve_.window;

    // Padding gets zero weights, except among groups, where it would shift their bounds.
    Shape shape{filters, image.layout.shape[1], window.y.size, window.x.size};
    Layout weights = channels_last(shape, shape[1]);
    if (convolve_.groups > 1 && convolve_.groups == channels && channels == node_.shape[1]) {
      shape[1] = 1;
      convolve_.groups = static_cast<int>(shape[0]);
      weights = {shape, {1, 1, shape[3] * shape[0], shape[0]}};
    } else if (convolve_.groups > 1) {
      shape = graph_[node_.inputs[Convolve::Weights]].shape;
      weights = channels_last(shape, shape[1]);
      image = with_channels(image, channels);
    }

    const auto add = [this](Convolve::Operand index, const Layout& layout) {
      const NodeId id = node_.inputs[index];
      return add_constant(builder_.plan(), graph_.elements(id), graph_[id].shape, DataType::Float16,
                          layout);
    };
    return {image, add(Convolve::Weights, weights), add(Convolve::Bias, row_major({shape[0]}))};
  }

  /// Copies each patch into the channels of one pixel, in the order that its weights already have.
  /// That leaves a dense layer.
  void gather_patches(View& image, View& weights, const Shape& result) {
    const auto [y, x] = convolve_.window;
    const std::int64_t channels = image.layout.shape[1];
    const std::int64_t depth = channels * convolve_.window.taps();
    const Format format = builder_.format_of(image);
    if (depth % format.channel_group() != 0) {
      return;
    }
    const Shape strides = image.layout.strides;
    const Layout patches{{result[2], result[3], y.size, x.size, channels},
                         {y.size * strides[2], x.size * strides[3], strides[2], strides[3], 1},
                         image.layout.offset};
    image = {builder_.dense_copy({image.storage, patches}, format).storage,
             channels_last(with_extent(result, 1, depth), depth)};
    weights.layout = channels_last({weights.layout.shape[0], depth, 1, 1}, depth);
    convolve_.window = {};
    convolve_.is_dense = true;
  }

  PlanBuilder& builder_;
  const Graph& graph_;
  const Node& node_;
  Convolve convolve_;
};

}  // namespace

View lower_convolution(PlanBuilder& builder, const Graph& graph, const Node& node, View image,
                       std::optional<View> residual, const Format& wanted) {
  Layer layer(builder, graph, node);
  if (!node.as<Convolve>()->is_dense) {
    return layer.run(image, residual, node.shape, wanted);
  }
  image = rows_as_image(builder, image);
  if (residual) {
    residual = rows_as_image(builder, *residual);
  }
  return image_as_rows(builder, layer.run(image, residual, image_shape_of_rows(node.shape), wanted),
                       node.shape);
}

}  // namespace zerohop::native
