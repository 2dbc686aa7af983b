#include "outputs/detail_syntax.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "core/mask_runs.hpp"
#include "outputs/result_formats.hpp"
#include "outputs/text.hpp"

namespace zerohop {
namespace {

constexpr int kAngleDecimals = 5;
constexpr int kVectorDecimals = 5;

template <class Item, class Append>
void append_list(std::string& out, std::span<Item> items, const Append& append) {
  out += '[';
  for (const Item& item : items) {
    out += &item == items.data() ? "" : ",";
    append(item);
  }
  out += ']';
}

void append_vector(std::string& out, std::span<const float> values) {
  append_list(out, values, [&](float value) { append_decimal(out, value, kVectorDecimals); });
}

void append_rotated_box(std::string& out, const RotatedBox& box) {
  out += R"(,"rotated_box":[)";
  append_pixels(out, {box.centre.x, box.centre.y, box.width, box.height});
  out += ',';
  append_decimal(out, box.angle, kAngleDecimals);
  out += ']';
}

void append_keypoints(std::string& out, const Detail* first) {
  const auto points = values_of<Keypoint>(first, Detail::Kind::Keypoints);
  out += R"(,"keypoints":)";
  append_list(out, points, [&](const Keypoint& point) {
    out += '[';
    append_pixels(out, {point.x, point.y});
    out += ',';
    append_decimal(out, point.score, kScoreDecimals);
    out += ']';
  });
  if (find_detail(first, Detail::Kind::Descriptors) != nullptr) {
    const auto all = values_of<float>(first, Detail::Kind::Descriptors);
    out += R"(,"descriptors":)";
    append_list(out, points, [&](const Keypoint& point) {
      const std::size_t length = all.size() / points.size();
      append_vector(out, all.subspan((&point - points.data()) * length, length));
    });
  }
}

void append_classes(std::string& out, const Sample& sample, const Detail* first) {
  out += R"(,"classes":[)";
  const char* separator = "";
  for_each_class(first, SampleInternals::class_names(sample).get(), [&](const ClassScore& one) {
    out += std::exchange(separator, ",");
    append_json_class(out, one.class_id, one.label, one.score);
    if (one.classifier > 0) {
      out += R"(,"classifier":)";
      append_integer(out, one.classifier);
    }
    out += '}';
  });
  out += ']';
}

}  // namespace

std::int64_t append_json_mask(std::string& out, const Detail& mask, Size frame) {
  fmt::format_to(std::back_inserter(out), R"({{"size":[{},{}],"counts":")", frame.height,
                 frame.width);
  const std::size_t start = out.size();
  const std::int64_t area = append_run_lengths(out, mask, frame);
  // The backslash is one of its letters, and the only one that JSON must escape.
  std::size_t from = out.size();
  out.resize(from + std::count(out.begin() + static_cast<std::ptrdiff_t>(start), out.end(), '\\'));
  for (std::size_t to = out.size(); to > from;) {
    out[--to] = out[--from];
    if (out[to] == '\\') {
      out[--to] = '\\';
    }
  }
  out += R"("})";
  return area;
}

void append_json_details(std::string& out, const Sample& sample, const Detail* first) {
  if (const Detail* const box = find_detail(first, Detail::Kind::RotatedBox)) {
    append_rotated_box(out, *box->values<RotatedBox>());
  }
  if (find_detail(first, Detail::Kind::Keypoints) != nullptr) {
    append_keypoints(out, first);
  }
  if (const Detail* const mask = find_detail(first, Detail::Kind::Mask)) {
    out += R"(,"mask":)";
    append_json_mask(out, *mask, sample.size());
  }
  if (find_detail(first, Detail::Kind::Classes) != nullptr) {
    append_classes(out, sample, first);
  }
  if (find_detail(first, Detail::Kind::Embedding) != nullptr) {
    out += R"(,"embedding":)";
    append_vector(out, values_of<float>(first, Detail::Kind::Embedding));
  }
}

}  // namespace zerohop
