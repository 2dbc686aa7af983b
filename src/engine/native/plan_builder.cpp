#include "engine/native/plan_builder.hpp"

#include <optional>

namespace zerohop::native {
namespace {

/// The stride of an axis of one element is free, and kernels want those of an image to follow on.
Layout with_even_strides(Layout image, std::int64_t pitch_of_one_pixel) {
  const Shape& shape = image.shape;
  Shape& strides = image.strides;
  strides[1] = shape[1] == 1 ? 1 : strides[1];
  if (shape[3] == 1) {
    strides[3] = shape[2] == 1 ? pitch_of_one_pixel : strides[2];
  }
  strides[2] = shape[2] == 1 ? shape[3] * strides[3] : strides[2];
  return image;
}

}  // namespace

View PlanBuilder::add_storage(const Storage& storage, const Layout& layout) {
  plan_.storages.push_back(storage);
  return {static_cast<int>(plan_.storages.size()) - 1, layout};
}

View PlanBuilder::add_dense(const Format& format, const Layout& layout) {
  return add_storage({format, layout.shape.elements()}, layout);
}

View PlanBuilder::add_image(const Shape& shape, const Format& format, std::int64_t group) {
  const std::int64_t pitch = round_up(shape[1], group);
  return add_storage(
      {.format = format, .elements = shape[2] * shape[3] * pitch, .is_padded = pitch != shape[1]},
      channels_last(shape, pitch));
}

View PlanBuilder::emit(const Computation& computation, std::vector<View> inputs,
                       const View& output) {
  plan_.steps.push_back({name_, computation, std::move(inputs), output});
  return output;
}

View PlanBuilder::dense_copy(const View& view, const Format& format) {
  return copy(view, add_dense(format, row_major(view.layout.shape)));
}

View PlanBuilder::as_shape(const View& view, const Shape& shape) {
  if (const std::optional<Layout> layout = reshaped(view.layout, shape)) {
    return {view.storage, *layout};
  }
  const auto [before, after] = reshaping_target(view.layout, shape);
  return {copy(view, add_dense(format_of(view), before)).storage, after};
}

View PlanBuilder::as_image(View view, const Format& format, std::int64_t group) {
  const Storage storage = plan_.storage_of(view);
  const std::int64_t channels = round_up(view.layout.shape[1], group);
  view.layout = with_even_strides(view.layout, channels);
  const Layout& layout = view.layout;
  const bool has_padding = storage.is_padded && layout.strides[3] == channels;
  const bool fits = storage.format == format && is_aligned_image(layout, group) &&
                    (channels == layout.shape[1] || has_padding);
  return with_channels(fits ? view : copy(view, add_image(layout.shape, format, group)), channels);
}

View PlanBuilder::as_image(const View& view) {
  const Format format = image_format(format_of(view), view.layout.shape);
  return as_image(view, format, format.channel_group());
}

}  // namespace zerohop::native
