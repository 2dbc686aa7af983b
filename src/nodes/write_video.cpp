#include <algorithm>
#include <utility>

#include "core/cpu_device.hpp"
#include "core/worker_pool.hpp"
#include "media/video_file.hpp"
#include "nodes/required.hpp"
#include "nodes/stream_paths.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<WriteVideo> kSaveable([](Fields& fields, WriteVideo& writer) {
  fields.required("path", writer.path);
});

class WriteVideoNode final : public Node {
 public:
  explicit WriteVideoNode(std::filesystem::path path)
      : path_(std::move(path)), paths_(path_, [this](const std::string& name) {
          return path_.parent_path() /
                 (path_.stem().string() + "-" + name + path_.extension().string());
        }) {}

  Contract contract() const override {
    return {
        .name = "write mp4", .place = Place::Device, .needs_image = Need::Yes, .writes = {path_}};
  }

  void open(NodeContext& context) override {
    paths_.update(StageContext::of(context));
    const int streams = static_cast<int>(context.streams().size());
    workers_ = std::make_unique<WorkerPool>(std::min(streams, available_cores()));
    streams_in_batch_.reserve(context.batch_size());
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    paths_.update(stage);
    const std::filesystem::path& path = paths_[first.stream()];
    auto file = std::make_unique<VideoFile>(path, first.stream_info(), required_image(first).size,
                                            stage.queue().device());
    stage.journal().choose({"encoder for " + path.string(), file->encoder(), file->detail()});
    stage.journal().add_output(path);
    files_.resize(std::max<std::size_t>(files_.size(), first.stream() + 1));
    files_[first.stream()] = std::move(file);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    streams_in_batch_.clear();
    for (const Sample& sample : batch) {
      if (std::ranges::count(streams_in_batch_, sample.stream()) == 0) {
        streams_in_batch_.push_back(sample.stream());
      }
    }
    Queue& queue = StageContext::of(context).queue();
    queue.synchronize();
    workers_->for_each(static_cast<int>(streams_in_batch_.size()), [&](int index, int /*worker*/) {
      queue.device().bind_thread();
      for (const Sample& sample : batch) {
        if (sample.stream() == streams_in_batch_[index]) {
          files_[sample.stream()]->write(required_image(sample), sample.time());
        }
      }
    });
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override { finish(files_[stream]); }

  void close(NodeContext& /*context*/) override { std::ranges::for_each(files_, finish); }

 private:
  static void finish(std::unique_ptr<VideoFile>& file) {
    if (file) {
      std::exchange(file, nullptr)->finish();
    }
  }

  std::filesystem::path path_;
  StreamPaths paths_;
  std::vector<std::unique_ptr<VideoFile>> files_;
  std::vector<int> streams_in_batch_;
  std::unique_ptr<WorkerPool> workers_;
};

}  // namespace

std::unique_ptr<Node> WriteVideo::make() const {
  return std::make_unique<WriteVideoNode>(path);
}

}  // namespace zerohop::nodes
