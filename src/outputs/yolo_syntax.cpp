#include "outputs/yolo_syntax.hpp"

#include <algorithm>

#include "outputs/detail_syntax.hpp"
#include "outputs/result_formats.hpp"
#include "outputs/text.hpp"

namespace zerohop {
namespace {

/// Appends numbers as fractions of a frame.
class Row {
 public:
  Row(std::string& out, Size frame) : out_(out), frame_(frame) {}

  void add_point(Point point) const {
    add(fraction(point.x, frame_.width));
    add(fraction(point.y, frame_.height));
  }

  void add_polygon(std::span<const Point> corners) const {
    for (const Point& corner : corners) {
      add_point(corner);
    }
  }

  void add_box(const Box& box) const {
    const double x1 = fraction(box.x1, frame_.width);
    const double y1 = fraction(box.y1, frame_.height);
    const double x2 = fraction(box.x2, frame_.width);
    const double y2 = fraction(box.y2, frame_.height);
    for (const double value : {(x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1}) {
      add(value);
    }
  }

 private:
  /// A tracker's estimate can leave the frame, and training refuses such a file.
  static double fraction(double pixels, int side) { return std::clamp(pixels / side, 0.0, 1.0); }

  void add(double value) const {
    constexpr int kDecimals = 6;
    out_ += ' ';
    append_decimal(out_, value, kDecimals);
  }

  std::string& out_;
  Size frame_;
};

}  // namespace

void YoloSyntax::append(std::string& out, const Sample& sample) {
  const Row row(out, sample.size());
  for (const Object& object : sample.objects()) {
    const Detail* const details = details_of(sample, object);
    const auto rotated = values_of<RotatedBox>(details, Detail::Kind::RotatedBox);
    const auto pose = values_of<Keypoint>(details, Detail::Kind::Keypoints);
    const Detail* const mask = pose.empty() ? find_detail(details, Detail::Kind::Mask) : nullptr;
    const auto outline =
        mask != nullptr ? outliner_.outline(*mask, sample.size()) : std::span<const Point>();
    if (mask != nullptr && outline.empty()) {
      continue;
    }
    append_integer(out, object.class_id);
    if (!rotated.empty()) {
      row.add_polygon(rotated.front().corners());
    } else if (mask != nullptr) {
      row.add_polygon(outline);
    } else {
      row.add_box(object.box);
    }
    for (const Keypoint& point : pose) {
      row.add_point({point.x, point.y});
      out += ' ';
      append_integer(out, visibility_of(point));
    }
    if (with_scores_) {
      out += ' ';
      append_decimal(out, object.score, kScoreDecimals);
    }
    out += '\n';
  }
}

}  // namespace zerohop
