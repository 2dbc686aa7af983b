#include <map>
#include <utility>

#include "core/address.hpp"
#include "core/stopwatch.hpp"
#include "media/gstreamer/bridge.hpp"
#include "nodes/required.hpp"
#include "outputs/stream_names.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr std::string_view kName = "{name}";
constexpr gst::Patience kBetweenLooks(2);
/// An encoder may hold many frames back.
constexpr double kSecondsToFinish = 60;

const Saveable<WriteGstreamer> kSaveable([](Fields& fields, WriteGstreamer& node) {
  fields.required("launch", node.launch);
});

std::string with_name(std::string launch, const std::string& name) {
  // A name may come from a server's client, and must not be able to add elements.
  const std::string plain = path_part_for(name);
  for (std::size_t at = 0; (at = launch.find(kName, at)) != std::string::npos; at += plain.size()) {
    launch.replace(at, kName.size(), plain);
  }
  return launch;
}

class WriteGstreamerNode final : public Node {
 public:
  explicit WriteGstreamerNode(std::string launch) : launch_(std::move(launch)) {
    // It is parsed now, and opens nothing until its first frame.
    gst::bridge().open_sink(with_name(launch_, "stream"));
  }

  Contract contract() const override {
    return {.name = "write gstreamer", .needs_image = Need::Yes};
  }

  void open(NodeContext& context) override {
    stage_ = &StageContext::of(context);
    if (stage_->has_several_streams() && launch_.find(kName) == std::string::npos) {
      throw Error("misconfig.option", "several streams would share one GStreamer output",
                  "put {name} where their pipelines should differ, or use a mosaic");
    }
  }

  void stream_started(const Sample& first, NodeContext& context) override {
    const auto streams = context.streams();
    const auto place = std::ranges::find(streams, first.stream(), &Stream::id) - streams.begin();
    const std::string launch = with_name(launch_, stream_names(streams)[place]);
    sinks_[first.stream()] = gst::bridge().open_sink(launch);
    stage_->journal().add_output(without_passwords("gst:" + launch));
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    for (Sample& sample : batch) {
      required_image(sample);
      gst::Sink& sink = *sinks_.at(sample.stream());
      // A camera's frame does not wait.
      if (sample.capture_time() ? sink.await_room({}) : await_room(sink)) {
        sink.push(sample);
      } else {
        ++left_out_;
      }
      context.emit(std::move(sample));
    }
  }

  void stream_ended(int stream, NodeContext& /*context*/) override {
    finish(*sinks_.extract(stream).mapped());
  }

  void close(NodeContext& context) override {
    while (!sinks_.empty()) {
      stream_ended(sinks_.begin()->first, context);
    }
    if (left_out_ > 0) {
      context.warn(fmt::format("'{}' was too slow for {} frames", shown(), left_out_));
    }
  }

 private:
  std::string shown() const { return without_passwords("gst:" + launch_); }

  bool await_room(gst::Sink& sink) const {
    while (!sink.await_room(kBetweenLooks)) {
      if (stage_->queue().device().cancellation().stop_requested()) {
        throw Cancelled();
      }
    }
    return true;
  }

  void finish(gst::Sink& sink) const {
    for (const Stopwatch waited; !sink.await_end(kSourcePatience);) {
      if (waited.seconds() > kSecondsToFinish) {
        throw Error("io.gstreamer",
                    fmt::format("'{}' has not finished after {} s", shown(), kSecondsToFinish),
                    "try it with gst-launch-1.0");
      }
    }
  }

  std::string launch_;
  StageContext* stage_ = nullptr;
  std::map<int, std::unique_ptr<gst::Sink>> sinks_;
  std::int64_t left_out_ = 0;
};

}  // namespace

std::unique_ptr<Node> WriteGstreamer::make() const {
  return std::make_unique<WriteGstreamerNode>(launch);
}

}  // namespace zerohop::nodes
