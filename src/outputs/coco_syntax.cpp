#include "outputs/coco_syntax.hpp"

#include <deque>
#include <filesystem>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "outputs/detail_syntax.hpp"
#include "outputs/stream_names.hpp"
#include "outputs/text.hpp"

namespace zerohop {
namespace {

/// A comma starts each line but a list's first, so that every line can be finished at once.
void start_item(std::string& out, std::int64_t id, bool is_first) {
  out += is_first ? R"( {"id":)" : R"(,{"id":)";
  append_integer(out, id);
}

void append_keypoints(std::string& out, std::span<const Keypoint> points) {
  if (points.empty()) {
    return;
  }
  const char* separator = R"(,"keypoints":[)";
  for (const Keypoint& point : points) {
    out += std::exchange(separator, ",");
    append_pixels(out, {point.x, point.y});
    out += ',';
    append_integer(out, visibility_of(point));
  }
  out += R"(],"num_keypoints":)";
  append_integer(out, std::ssize(points));
}

class CocoSyntax final : public ResultSyntax {
 public:
  void begin(std::string& out) override { out += "{\"info\":{},\"annotations\":[\n"; }

  void append(std::string& out, const Sample& sample) override {
    const bool is_still = sample.stream_info().is_stills;
    images_.push_back(
        {sample.stream(), sample.frame(), sample.size(), is_still ? sample.source() : ""});
    if (sample.labels() && sample.labels() != last_labels_) {
      last_labels_ = sample.labels();
      for (int id = 0; id < std::ssize(*last_labels_); ++id) {
        categories_.try_emplace(id, (*last_labels_)[id]);
      }
    }
    for (const Object& object : sample.objects()) {
      append_annotation(out, sample, object);
    }
  }

  void end(std::string& out, Streams streams) override {
    out += "],\"images\":[\n";
    append_images(out, streams);
    out += "],\"categories\":[\n";
    for (const auto& [class_id, name] : categories_) {
      start_item(out, class_id + 1, class_id == categories_.begin()->first);
      out += R"(,"name":)";
      append_json_string(out, name);
      out += "}\n";
    }
    out += "]}\n";
  }

 private:
  struct Picture {
    int stream = 0;
    std::int64_t frame = 0;
    Size size;
    /// Empty for a video's frame.
    std::string path;
  };

  void append_annotation(std::string& out, const Sample& sample, const Object& object) {
    if (!categories_.contains(object.class_id)) {
      categories_[object.class_id] = std::to_string(object.class_id);
    }
    ++annotations_;
    start_item(out, annotations_, annotations_ == 1);
    fmt::format_to(std::back_inserter(out), R"(,"image_id":{},"category_id":{},"bbox":[)",
                   images_.size(), object.class_id + 1);
    append_rectangle(out, object.box);
    out += ']';
    const Detail* const details = details_of(sample, object);
    double area = 1.0 * object.box.width() * object.box.height();
    if (const Detail* const mask = find_detail(details, Detail::Kind::Mask)) {
      out += R"(,"segmentation":)";
      area = static_cast<double>(append_json_mask(out, *mask, sample.size()));
    }
    append_keypoints(out, values_of<Keypoint>(details, Detail::Kind::Keypoints));
    out += R"(,"area":)";
    append_decimal(out, area, kPixelDecimals);
    out += R"(,"iscrowd":0,"score":)";
    append_decimal(out, object.score, kScoreDecimals);
    if (object.track > 0) {
      out += R"(,"track_id":)";
      append_integer(out, object.track);
    }
    out += object.predicted ? ",\"predicted\":true}\n" : "}\n";
  }

  void append_images(std::string& out, Streams streams) const {
    const std::vector<std::string> names = stream_names(streams);
    std::map<int, std::string> folders;
    for (std::size_t index = 0; index < streams.size(); ++index) {
      folders[streams[index]->id] = streams.size() == 1 ? "" : names[index] + "/";
    }
    std::int64_t id = 0;
    for (const Picture& image : images_) {
      ++id;
      start_item(out, id, id == 1);
      out += R"(,"file_name":)";
      if (image.path.empty()) {
        std::string name = folders[image.stream];
        append_frame_name(name, image.frame);
        append_json_string(out, name + ".jpg");
      } else {
        const std::filesystem::path path = image.path;
        append_json_string(out, (streams.size() == 1 ? path.filename() : path).native());
      }
      fmt::format_to(std::back_inserter(out), ",\"width\":{},\"height\":{}}}\n", image.size.width,
                     image.size.height);
    }
  }

  std::int64_t annotations_ = 0;
  std::deque<Picture> images_;
  std::shared_ptr<const Labels> last_labels_;
  /// By class ID.
  std::map<int, std::string> categories_;
};

}  // namespace

std::unique_ptr<ResultSyntax> make_coco_syntax() {
  return std::make_unique<CocoSyntax>();
}

}  // namespace zerohop
