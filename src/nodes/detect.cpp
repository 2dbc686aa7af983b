#include "nodes/detect.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/format.h>

#include "core/files.hpp"
#include "core/implementations.hpp"
#include "core/sample_internals.hpp"
#include "engine/network.hpp"
#include "kernels/boxes/box_decoder.hpp"
#include "nodes/required.hpp"
#include "runtime/stage_context.hpp"

namespace zerohop::nodes {
namespace {

class DetectNode final : public Node {
 public:
  explicit DetectNode(std::shared_ptr<const Detector> detector)
      : detector_(std::move(detector)), labels_(detector_, &detector_->layout.labels) {}

  Contract contract() const override {
    return {.name = "detect",
            .place = Place::Device,
            .needs_image = Need::Yes,
            .gives_objects = true,
            .max_objects = detector_->options.max_objects,
            .prefers_full_batches = true,
            .reads = {detector_->file->path}};
  }

  void open(NodeContext& context) override {
    StageContext& stage = StageContext::of(context);
    preprocess_step_ = stage.add_step("preprocess");
    network_step_ = stage.add_step("network");
    boxes_step_ = stage.add_step("boxes and NMS");

    open_network_on(stage);
    preprocessor_ =
        make_on<Preprocessor>(stage.queue(), {network_->inputs()[0], detector_->layout.format});
    box_decoder_ =
        make_on<BoxDecoder>(stage.queue(), {.head = detector_->head_in(network_->outputs()),
                                            .selection = selection(stage.facts()),
                                            .class_ids = detector_->class_ids,
                                            .batch = stage.batch_size()});
    lists_ = &stage.add_result_pool(Purpose::Boundary);
    preprocess_jobs_.reserve(stage.batch_size());
    box_jobs_.reserve(stage.batch_size());
  }

  void process(std::span<Sample> batch, NodeContext& context) override {
    preprocess_jobs_.clear();
    box_jobs_.clear();
    for (Sample& sample : batch) {
      const ImageView& image = required_image(sample);
      preprocess_jobs_.push_back(
          PreprocessJob::of(image, detector_->input, detector_->layout.format));
      Buffer& objects = SampleInternals::objects(sample);
      objects = lists_->acquire(ObjectList::bytes_for(detector_->options.max_objects));
      box_jobs_.push_back({preprocess_jobs_.back().placement, image.size, ObjectList::in(objects)});
      sample.set_labels(labels_);
      context.emit(std::move(sample));
    }

    StageContext& stage = StageContext::of(context);
    stage.begin_step(preprocess_step_);
    preprocessor_->enqueue(preprocess_jobs_);
    stage.begin_step(network_step_);
    network_->enqueue(static_cast<int>(batch.size()));
    stage.begin_step(boxes_step_);
    box_decoder_->enqueue(box_jobs_);
  }

 private:
  void open_network_on(StageContext& stage) {
    const ModelOptions& options = detector_->options;
    const Size input = detector_->input;
    OpenedNetwork opened = open_network(
        stage.queue(), {.file = detector_->file,
                        .backend = options.backend,
                        .batch = stage.batch_size(),
                        .input_shapes = {{1, 3, input.height, input.width}},
                        .cache_folder = options.cache_folder.empty() ? default_cache_folder()
                                                                     : options.cache_folder});
    network_ = std::move(opened.network);
    stage.journal().choose({"model", std::string(detector_->layout.family),
                            fmt::format("{}x{}, {} classes, batch {}", input.width, input.height,
                                        labels_->size(), stage.batch_size())});
    stage.journal().choose({"backend", std::string(to_string(opened.backend)), opened.detail});
  }

  Selection selection(const StageFacts& facts) const {
    const ModelOptions& options = detector_->options;
    return {
        .threshold = std::clamp(facts.weakest_score.value_or(1), 0.0F, options.confidence),
        .confidence = options.confidence,
        .iou = detector_->layout.needs_nms ? options.iou : std::numeric_limits<float>::infinity(),
        .agnostic = options.agnostic_nms,
        .max_objects = options.max_objects};
  }

  std::shared_ptr<const Detector> detector_;
  std::shared_ptr<const Labels> labels_;
  int preprocess_step_ = 0;
  int network_step_ = 0;
  int boxes_step_ = 0;
  std::unique_ptr<Network> network_;
  std::unique_ptr<Preprocessor> preprocessor_;
  std::unique_ptr<BoxDecoder> box_decoder_;
  BufferPool* lists_ = nullptr;
  std::vector<PreprocessJob> preprocess_jobs_;
  std::vector<BoxJob> box_jobs_;
};

}  // namespace

std::unique_ptr<Node> Detect::make() const {
  return std::make_unique<DetectNode>(detector);
}

}  // namespace zerohop::nodes
