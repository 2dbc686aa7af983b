#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "nodes/host_lists.hpp"
#include "nodes/jpeg_writers.hpp"
#include "nodes/stream_paths.hpp"
#include "outputs/stream_names.hpp"
#include "runtime/node_types.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<WriteCrops> kSaveable([](Fields& fields, WriteCrops& writer) {
  fields.required("folder", writer.folder);
  fields("quality", writer.quality);
});

/// A label is whatever its model says, so it must not be able to name another folder.
std::string folder_name(std::string_view label, int class_id) {
  constexpr std::size_t kLongestName = 255;
  if (label.find_first_not_of('.') == std::string_view::npos || label.size() > kLongestName) {
    return std::to_string(class_id);
  }
  std::string name(label);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter == '/' || letter < ' '; }, '_');
  return name;
}

/// It runs on the device, so that only the lists of objects and the files reach the host.
class WriteCropsNode final : public Node {
 public:
  explicit WriteCropsNode(const WriteCrops& options)
      : folders_(options.folder), writers_(options.quality) {}

  Contract contract() const override {
    return {.name = "write crops",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .needs_objects = Need::Yes,
            .writes = {folders_.root()}};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    folders_.open(stage);
    writers_.open(stage);
    lists_ = std::make_unique<HostLists>(stage);
    crops_.reserve(static_cast<std::size_t>(stage.batch_size()) * stage.facts().max_objects);
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    folders_.make(first.stream(), StageContext::of(context));
    stream_changed(first, context);
  }

  void stream_changed(const Sample& first, NodeContext& /*context*/) override {
    writers_.reserve(required_image(first), /*layout_may_change=*/true);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    crops_.clear();
    lists_->fetch(batch);
    for (int index = 0; index < std::ssize(batch); ++index) {
      add_crops(batch[index], (*lists_)[index].objects.objects());
    }
    writers_.for_each(
        static_cast<int>(crops_.size()),
        [this](int index, JpegWriters::Writer& writer) { write(crops_[index], writer); });
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

 private:
  struct Crop {
    const Sample* sample = nullptr;
    const std::filesystem::path* folder = nullptr;
    Box box;
    /// The track's ID, or else the object's place in its frame.
    int number = 0;
  };

  static void write(const Crop& crop, JpegWriters::Writer& writer) {
    Sample part = *crop.sample;
    writer.path = crop.folder->native();
    if (part.stream_info().is_stills) {
      const std::string_view source = part.source();
      writer.path += source.substr(source.rfind('/') + 1);
    } else {
      append_frame_name(writer.path, part.frame());
    }
    fmt::format_to(std::back_inserter(writer.path), "-{}.jpg", crop.number);
    part.crop(crop.box);
    writer.write(required_image(part));
  }

  void add_crops(const Sample& sample, std::span<const Object> objects) {
    int place = 0;
    for (const Object& object : objects) {
      ++place;
      if (!object.predicted && shows_a_pixel(sample, object.box)) {
        crops_.push_back({&sample, &folder_of(sample, object), object.box,
                          object.track > 0 ? object.track : place});
      }
    }
  }

  const std::filesystem::path& folder_of(const Sample& sample, const Object& object) {
    std::filesystem::path& folder = class_folders_[{sample.stream(), object.class_id}];
    if (folder.empty()) {
      folder = folders_[sample.stream()] / folder_name(sample.label(object), object.class_id) / "";
      make_folders(folder);
    }
    return folder;
  }

  StreamFolders folders_;
  /// By stream and class.
  std::map<std::pair<int, int>, std::filesystem::path> class_folders_;
  JpegWriters writers_;
  std::unique_ptr<HostLists> lists_;
  std::vector<Crop> crops_;
};

}  // namespace

std::unique_ptr<Node> WriteCrops::make() const {
  return std::make_unique<WriteCropsNode>(*this);
}

}  // namespace zerohop::nodes
