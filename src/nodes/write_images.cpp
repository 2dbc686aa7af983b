#include <algorithm>
#include <climits>
#include <iterator>
#include <utility>

#include <fmt/format.h>

#include "core/cpu_device.hpp"
#include "core/files.hpp"
#include "core/options.hpp"
#include "core/worker_pool.hpp"
#include "media/jpeg_compressor.hpp"
#include "nodes/required.hpp"
#include "nodes/stream_paths.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

// On a GPU an image's kernels wait their turn among the network's, so many images go at once.
constexpr int kGpuThreads = 16;

const Saveable<WriteImages> kSaveable([](Fields& fields, WriteImages& writer) {
  fields.required("folder", writer.folder);
  fields("quality", writer.quality);
});

/// A video's frames are numbered. An image keeps its name, so `a.png` becomes `a.png.jpg`; an input
/// of that very name then becomes `a.png.jpg.jpg`.
void name_file(std::string& path, const std::filesystem::path& folder, const Sample& sample,
               const PathGuard& guard) {
  if (!sample.stream_info().is_stills) {
    path = folder.native();
    fmt::format_to(std::back_inserter(path), "{:06}.jpg", sample.frame());
    return;
  }
  constexpr std::string_view kExtension = ".jpg";
  const std::string_view source = sample.source();
  path = source.substr(0, source.size() - kExtension.size());
  const bool keeps_name = source.ends_with(kExtension) && !guard.is_input(path.c_str());
  path = folder.native();
  path += source.substr(source.rfind('/') + 1);
  path += keeps_name ? "" : kExtension;
}

/// What one thread needs to turn samples into files.
struct Writer {
  JpegCompressor compressor;
  std::string path;

  Writer(DeviceContext& device, int quality) : compressor(device, quality) {
    path.reserve(PATH_MAX);
  }

  void write(const Sample& sample, const std::filesystem::path& folder, const PathGuard& guard) {
    const std::string_view file = compressor.compress(required_image(sample));
    name_file(path, folder, sample, guard);
    guard.refuse_input(path.c_str());
    OutputFile(path.c_str()).write(file);
  }
};

class WriteImagesNode final : public Node {
 public:
  explicit WriteImagesNode(const WriteImages& options)
      : folder_(options.folder / ""),
        quality_(options.quality),
        folders_(folder_, [this](const std::string& name) { return folder_ / name / ""; }) {
    require_within("the JPEG quality", quality_, 1, 100);
  }

  Contract contract() const override {
    return {.name = "write jpeg",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .writes = {folder_}};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    folders_.update(stage);
    stage.journal().add_output(folder_);
    DeviceContext& device = stage.queue().device();
    const int wanted = device.device().kind == DeviceKind::Cuda ? kGpuThreads : available_cores();
    const int threads = std::min(wanted, stage.batch_size());
    for (int index = 0; index < threads; ++index) {
      writers_.emplace_back(device, quality_);
    }
    workers_ = std::make_unique<WorkerPool>(threads);
    stage.journal().choose(
        {"JPEG encoder", writers_.front().compressor.name(), fmt::format("quality {}", quality_)});
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    folders_.update(StageContext::of(context));
    make_folders(folders_[first.stream()]);
    stream_changed(first, context);
  }

  void stream_changed(const Sample& first, NodeContext& /*context*/) override {
    const ImageView& image = required_image(first);
    for (Writer& writer : writers_) {
      // A crop that moves is aligned on some frames only.
      writer.compressor.reserve(image, /*layout_may_change=*/image.size != first.size());
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    const StageContext& stage = StageContext::of(context);
    Queue& queue = stage.queue();
    queue.synchronize();
    workers_->for_each(static_cast<int>(batch.size()), [&](int index, int worker) {
      queue.device().bind_thread();
      writers_[worker].write(batch[index], folders_[batch[index].stream()], stage.paths());
    });
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

 private:
  std::filesystem::path folder_;
  int quality_;
  StreamPaths folders_;
  std::vector<Writer> writers_;
  std::unique_ptr<WorkerPool> workers_;
};

}  // namespace

std::unique_ptr<Node> WriteImages::make() const {
  return std::make_unique<WriteImagesNode>(*this);
}

}  // namespace zerohop::nodes
