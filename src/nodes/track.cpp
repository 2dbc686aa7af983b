#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "core/implementations.hpp"
#include "kernels/track/tracker.hpp"
#include "nodes/motion/tensors.hpp"
#include "nodes/required.hpp"
#include "nodes/tensor_step.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

const Saveable<Track> kSaveable([](Fields& fields, Track& track) {
  TrackOptions& options = track.options;
  fields("weakest_score", options.weakest_score);
  fields("max_tracks", options.max_tracks);
  fields("max_lost_seconds", options.max_lost_seconds);
  fields("max_predicted_seconds", options.max_predicted_seconds);
  fields("max_stray_speed", options.max_stray_speed);
});

class TrackNode final : public Node {
 public:
  explicit TrackNode(const TrackOptions& options) : options_(options) { validate(options); }

  Contract contract() const override {
    return {.name = "track",
            .place = Place::Device,
            .needs_objects = Need::Yes,
            .gives_objects = true,
            .max_objects = options_.max_tracks,
            .weakest_score = options_.weakest_score};
  }

  void fit(std::span<const TensorSpec> arriving, Contract& contract) override {
    follows_camera_ = std::ranges::count(arriving, kCameraMotion, &TensorSpec::name) > 0;
    if (follows_camera_) {
      need_tensor(contract, arriving, {kCameraMotion, DataType::Float32, {2, 3}});
    }
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    tracker_ = make_on<Tracker>(stage.queue(), {options_, stage.facts().max_objects});
    lists_ = &stage.add_result_pool(Purpose::Boundary);
    jobs_.reserve(stage.batch_size());
  }

  void stream_started(const Sample& first, NodeContext& /*context*/) override {
    tracker_->start_stream(first.stream());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    jobs_.clear();
    for (Sample& sample : batch) {
      const ObjectList detections = required_objects(sample);
      Buffer& objects = SampleInternals::objects(sample);
      objects = lists_->acquire(ObjectList::bytes_for(options_.max_tracks));
      jobs_.push_back({sample.stream(), sample.time(), sample.size(), detections,
                       ObjectList::in(objects),
                       follows_camera_ ? sample.tensor(kCameraMotion).data<float>() : nullptr});
      context.emit(std::move(sample));
    }
    tracker_->enqueue(jobs_);
  }

  void stream_ended(int stream, NodeContext& context) override {
    if (const std::int64_t refused = tracker_->end_stream(stream); refused > 0) {
      context.warn(
          fmt::format("'{}' had more objects than the {} tracks that a stream can hold; "
                      "{} detections got none",
                      StageContext::of(context).journal().streams()[stream]->source,
                      options_.max_tracks, refused));
    }
  }

 private:
  TrackOptions options_;
  bool follows_camera_ = false;
  std::unique_ptr<Tracker> tracker_;
  BufferPool* lists_ = nullptr;
  std::vector<TrackJob> jobs_;
};

}  // namespace

std::unique_ptr<Node> Track::make() const {
  return std::make_unique<TrackNode>(options);
}

}  // namespace zerohop::nodes
