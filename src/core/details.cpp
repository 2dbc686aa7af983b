#include "zerohop/details.hpp"

#include <cstring>

#include "core/detail_values.hpp"
#include "core/mask_runs.hpp"

namespace zerohop {

std::array<Point, 4> RotatedBox::corners() const {
  return corners_of(*this);
}

bool Mask::contains(int x, int y) const {
  return mask_contains(*stored_, x, y);
}

std::int64_t Mask::area() const {
  std::int64_t pixels = 0;
  for_each_stretch(*stored_, size_, [&](int, int top, int bottom) { pixels += bottom - top; });
  return pixels;
}

Image Mask::image() const {
  const std::size_t width = size_.width;
  const Buffer pixels = Buffer::allocate(width * size_.height);
  std::memset(pixels.data(), 0, pixels.size());
  for_each_stretch(*stored_, size_, [&](int x, int top, int bottom) {
    for (int y = top; y < bottom; ++y) {
      pixels.as<std::uint8_t>()[y * width + x] = 255;
    }
  });
  const Channel grey{.data = pixels.as<std::uint8_t>(), .x_stride = 1, .y_stride = size_.width};
  return {pixels, {size_, {ColorModel::Gray, true}, {grey}}};
}

std::string Mask::run_lengths() const {
  std::string text;
  append_run_lengths(text, *stored_, size_);
  return text;
}

std::optional<Mask> Details::mask() const {
  const Detail* const stored = find_detail(first_, Detail::Kind::Mask);
  return stored != nullptr ? std::optional(Mask(*stored, frame_)) : std::nullopt;
}

std::optional<RotatedBox> Details::rotated_box() const {
  const auto boxes = values_of<RotatedBox>(first_, Detail::Kind::RotatedBox);
  return boxes.empty() ? std::nullopt : std::optional(boxes.front());
}

std::span<const Keypoint> Details::keypoints() const {
  return values_of<Keypoint>(first_, Detail::Kind::Keypoints);
}

std::span<const float> Details::descriptor(std::size_t keypoint) const {
  const std::size_t count = keypoints().size();
  const auto all = values_of<float>(first_, Detail::Kind::Descriptors);
  return keypoint < count ? all.subspan(keypoint * (all.size() / count), all.size() / count)
                          : std::span<const float>();
}

std::vector<ClassScore> Details::classes() const {
  std::vector<ClassScore> all;
  for_each_class(first_, class_names_, [&](const ClassScore& one) { all.push_back(one); });
  return all;
}

std::span<const float> Details::embedding() const {
  return values_of<float>(first_, Detail::Kind::Embedding);
}

}  // namespace zerohop
