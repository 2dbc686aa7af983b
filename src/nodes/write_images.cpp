#include <utility>

#include "nodes/jpeg_writers.hpp"
#include "nodes/required.hpp"
#include "nodes/stream_paths.hpp"
#include "outputs/stream_names.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<WriteImages> kSaveable([](Fields& fields, WriteImages& writer) {
  fields.required("folder", writer.folder);
  fields("quality", writer.quality);
});

/// A video's frames are numbered. An image keeps its name, so `a.png` becomes `a.png.jpg`; an input
/// of that very name then becomes `a.png.jpg.jpg`.
void name_file(std::string& path, const std::filesystem::path& folder, const Sample& sample,
               const PathGuard& guard) {
  constexpr std::string_view kExtension = ".jpg";
  if (!sample.stream_info().is_stills) {
    path = folder.native();
    append_frame_name(path, sample.frame());
    path += kExtension;
    return;
  }
  const std::string_view source = sample.source();
  path = source.substr(0, source.size() - kExtension.size());
  const bool keeps_name = source.ends_with(kExtension) && !guard.is_input(path.c_str());
  path = folder.native();
  path += source.substr(source.rfind('/') + 1);
  path += keeps_name ? "" : kExtension;
}

class WriteImagesNode final : public Node {
 public:
  explicit WriteImagesNode(const WriteImages& options)
      : folders_(options.folder), writers_(options.quality) {}

  Contract contract() const override {
    return {.name = "write jpeg",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .writes = {folders_.root()}};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    folders_.open(stage);
    writers_.open(stage);
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    folders_.make(first.stream(), StageContext::of(context));
    stream_changed(first, context);
  }

  void stream_changed(const Sample& first, NodeContext& /*context*/) override {
    const ImageView& image = required_image(first);
    // A crop that moves is aligned on some frames only.
    writers_.reserve(image, /*layout_may_change=*/image.size != first.size());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    const PathGuard& guard = StageContext::of(context).paths();
    writers_.for_each(static_cast<int>(batch.size()), [&](int index, JpegWriters::Writer& writer) {
      const Sample& sample = batch[index];
      name_file(writer.path, folders_[sample.stream()], sample, guard);
      writer.write(required_image(sample));
    });
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

 private:
  StreamFolders folders_;
  JpegWriters writers_;
};

}  // namespace

std::unique_ptr<Node> WriteImages::make() const {
  return std::make_unique<WriteImagesNode>(*this);
}

}  // namespace zerohop::nodes
