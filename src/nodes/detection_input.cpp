#include <algorithm>
#include <utility>

#include "core/files.hpp"
#include "core/object_list.hpp"
#include "core/options.hpp"
#include "core/sample_internals.hpp"
#include "outputs/mot_text.hpp"
#include "runtime/node_types.hpp"
#include "runtime/stage_context.hpp"
#include "zerohop/nodes.hpp"

namespace zerohop::nodes {
namespace {

constexpr int kLongestSide = 1 << 20;

const Saveable<DetectionInput> kSaveable([](Fields& fields, DetectionInput& input) {
  fields.required("path", input.path);
  fields.required("size", input.size);
  fields.required("fps", input.fps);
  fields("confidence", input.confidence);
});

class DetectionInputNode final : public Node {
 public:
  // The file is read here, because the contract must say how many objects a frame can have.
  explicit DetectionInputNode(DetectionInput options) : options_(std::move(options)) {
    require_within("the frame's width", options_.size.width, 1, kLongestSide);
    require_within("the frame's height", options_.size.height, 1, kLongestSide);
    require_within("the frame rate", options_.fps, 0.001, 100000.0);
    require_within("the confidence", options_.confidence, 0.0F, 1.0F);
    rows_ = parse_mot_text(read_file(options_.path, kMostDataBytes), options_.path);
    for (const MotRow& row : rows_) {
      max_objects_ = std::max(max_objects_, static_cast<int>(rows_of(row.frame).size()));
    }
  }

  Contract contract() const override {
    return {.name = "read detections",
            .role = Role::Source,
            .gives_objects = true,
            .max_objects = max_objects_,
            .reads = {options_.path}};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    threshold_ = std::min(options_.confidence, stage.facts().weakest_score.value_or(1));
    lists_ = &stage.add_result_pool(Purpose::Boundary);
    lists_->reserve(ObjectList::bytes_for(max_objects_));
    const auto is_confident = [&](const MotRow& row) {
      return row.object.score >= options_.confidence;
    };
    if (std::ranges::none_of(rows_, is_confident)) {
      context.warn(fmt::format("{} holds no detections that score {} or more",
                               quoted(options_.path), options_.confidence));
    }
    stream_ = context.add_stream({.source = options_.path,
                                  .fps = options_.fps,
                                  .expected_frames = rows_.empty() ? 0 : rows_.back().frame});
  }

  void process(std::span<Sample> /*batch*/, NodeContext& context) override {
    for (int count = 0; count < context.batch_size(); ++count, ++frame_) {
      if (frame_ == stream_->expected_frames) {
        context.finish();
        return;
      }
      Sample sample(stream_, frame_, static_cast<double>(frame_) / options_.fps, options_.size);
      SampleInternals::objects(sample) = objects_of(frame_ + 1);
      context.emit(std::move(sample));
    }
  }

 private:
  std::span<const MotRow> rows_of(std::int64_t frame) const {
    return std::ranges::equal_range(rows_, frame, {}, &MotRow::frame);
  }

  Buffer objects_of(std::int64_t frame) const {
    Buffer buffer = lists_->acquire(ObjectList::bytes_for(max_objects_));
    const ObjectList list = ObjectList::in(buffer);
    *list.header = {.confidence = options_.confidence};
    for (const MotRow& row : rows_of(frame)) {
      if (row.object.score >= threshold_) {
        list.items[list.header->count++] = row.object;
      }
    }
    return buffer;
  }

  DetectionInput options_;
  std::vector<MotRow> rows_;
  int max_objects_ = 1;
  float threshold_ = 0;
  BufferPool* lists_ = nullptr;
  std::shared_ptr<const Stream> stream_;
  std::int64_t frame_ = 0;
};

}  // namespace

std::unique_ptr<Node> DetectionInput::make() const {
  return std::make_unique<DetectionInputNode>(*this);
}

}  // namespace zerohop::nodes
