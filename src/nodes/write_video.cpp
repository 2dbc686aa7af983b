#include <algorithm>
#include <utility>

#include "media/video_file.hpp"
#include "nodes/required.hpp"
#include "nodes/stream_paths.hpp"
#include "nodes/stream_workers.hpp"
#include "runtime/node_types.hpp"
#include "runtime/plannable.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<WriteVideo> kSaveable([](Fields& fields, WriteVideo& writer) {
  fields.required("path", writer.path);
});

class WriteVideoNode final : public Node, public Plannable {
 public:
  explicit WriteVideoNode(const std::filesystem::path& path) : paths_(StreamPaths::files(path)) {}

  Contract contract() const override {
    return {.name = "write mp4",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .writes = {paths_.single()}};
  }

  bool listens() const override { return true; }

  void open(NodeContext& context) override {
    paths_.update(StageContext::of(context));
    workers_ = std::make_unique<StreamWorkers>(StageContext::of(context));
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    paths_.update(stage);
    const std::filesystem::path& path = paths_[first.stream()];
    auto file = std::make_unique<VideoFile>(path, first.stream_info(), required_image(first).size,
                                            stage.queue().device());
    for (Choice& choice : file->choices()) {
      choice.subject += " for " + path.string();
      stage.journal().choose(std::move(choice));
    }
    stage.journal().add_output(path);
    files_.resize(std::max<std::size_t>(files_.size(), first.stream() + 1));
    files_[first.stream()] = std::move(file);
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    workers_->for_each_stream(batch, [&](int stream) {
      for (const Sample& sample : batch) {
        if (sample.stream() == stream) {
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

  StreamPaths paths_;
  std::vector<std::unique_ptr<VideoFile>> files_;
  std::unique_ptr<StreamWorkers> workers_;
};

}  // namespace

std::unique_ptr<Node> WriteVideo::make() const {
  return std::make_unique<WriteVideoNode>(path);
}

}  // namespace zerohop::nodes
