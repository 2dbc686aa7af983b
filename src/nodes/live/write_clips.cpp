#include <utility>

#include "core/options.hpp"
#include "core/sample_internals.hpp"
#include "nodes/live/clip_recorder.hpp"
#include "runtime/node_types.hpp"
#include "runtime/plannable.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<WriteClips> kSaveable([](Fields& fields, WriteClips& node) {
  fields.required("folder", node.folder);
  fields("seconds_before", node.seconds_before);
  fields("seconds_after", node.seconds_after);
});

class WriteClipsNode final : public Node, public Plannable {
 public:
  explicit WriteClipsNode(const WriteClips& options) : options_(options) {
    require_within("the seconds before an event", options.seconds_before, 0.0, 120.0);
    require_within("the seconds after an event", options.seconds_after, 0.0, 120.0);
  }

  // It reads no data, and on the device it need not wait for any.
  Contract contract() const override {
    return {.name = "write clips", .place = Place::Device, .writes = {options_.folder / ""}};
  }

  bool sees_all_streams() const override { return true; }
  std::optional<double> replay_seconds() const override { return options_.seconds_before; }

  void open(NodeContext& context) override {
    StageContext::of(context).journal().add_output(options_.folder / "");
    recorder_ = std::make_unique<ClipRecorder>(options_, context);
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    if (!first.stream_info().packets) {
      context.warn(fmt::format("'{}' gets no clips: it is no video", first.stream_info().source));
    }
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      if (!sample.events().empty() && sample.stream_info().packets) {
        const auto events = std::make_shared<std::vector<Event>>(*SampleInternals::events(sample));
        const std::string path = recorder_->record(sample);
        for (Event& event : *events) {
          event.clip = path;
        }
        SampleInternals::events(sample) = events;
      }
    }
    recorder_->follow(batch);
    for (Sample& sample : batch) {
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    recorder_->end_stream(stream);
  }

  void close(NodeContext& /*context*/) override { recorder_->finish(); }

 private:
  WriteClips options_;
  std::unique_ptr<ClipRecorder> recorder_;
};

}  // namespace

std::unique_ptr<Node> WriteClips::make() const {
  return std::make_unique<WriteClipsNode>(*this);
}

}  // namespace zerohop::nodes
