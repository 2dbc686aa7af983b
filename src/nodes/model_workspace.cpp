#include "nodes/model_workspace.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/implementations.hpp"
#include "core/sample_internals.hpp"
#include "engine/batching.hpp"
#include "nodes/required.hpp"

namespace zerohop::nodes {
namespace {

/// A batch's tensors, for a step with no network beside it: what goes in is what comes out.
class NoNetwork final : public Network {
 public:
  NoNetwork(DeviceContext& device, std::span<const TensorSpec> items, int batch) {
    for (const TensorSpec& item : items) {
      Shape shape = item.shape;
      shape[0] = batch;
      const Buffer bytes = device.allocate(shape.elements() * size_of(item.type), Purpose::Device);
      tensors_.emplace_back(bytes, item.type, shape);
    }
  }

  std::span<const Tensor> inputs() const override { return tensors_; }
  std::span<const Tensor> outputs() const override { return tensors_; }
  void enqueue(int /*count*/) override {}

 private:
  std::vector<Tensor> tensors_;
};

Selection selection_for(const Detector& detector, const StageFacts& facts) {
  const ModelOptions& options = detector.options;
  return {.threshold = std::clamp(facts.weakest_score.value_or(1), 0.0F, options.confidence),
          .confidence = options.confidence,
          .iou = detector.layout.needs_nms ? options.iou : std::numeric_limits<float>::infinity(),
          .agnostic = options.agnostic_nms,
          .max_objects = options.max_objects};
}

/// Without an image, the network's input is taken to have shown the whole region; and a sample
/// that never was a frame gets boxes in that input's pixels.
BoxJob box_job_for(const Sample& sample, const Detector& detector, const Buffer& objects) {
  const Size input = detector.input;
  const Size image = sample.image() ? sample.image().size() : input;
  BoxJob job{Placement::of(image, input, detector.layout.format.fit), sample.region(),
             sample.size(), ObjectList::in(objects)};
  if (sample.size() == Size()) {
    job.region = {0, 0, static_cast<float>(input.width), static_cast<float>(input.height)};
    job.frame = input;
  }
  return job;
}

}  // namespace

std::unique_ptr<ModelWorkspace> ModelWorkspace::open(StageContext& stage,
                                                     const ModelContract& terms,
                                                     std::span<const TensorSpec> taken,
                                                     std::vector<Tensor> example) {
  const LoadedModel& model = *terms.model;
  const ModelSteps steps = terms.steps;
  Queue& queue = stage.queue();
  if (!steps.infers()) {
    return std::make_unique<ModelWorkspace>(
        stage, model, steps,
        std::make_unique<NoNetwork>(queue.device(), taken, stage.batch_size()));
  }
  NetworkRequest request = model.request(stage.batch_size(), shapes_of(taken));
  request.example = std::move(example);
  request.shapes_may_change = terms.shapes_may_change();
  std::optional<OpenedNetwork> opened =
      steps.is_network_alone() ? open_if_batched(queue, request) : open_network(queue, request);
  if (!opened) {
    return nullptr;
  }
  stage.journal().choose(
      terms.for_report({"backend", std::string(to_string(opened->backend)), opened->detail}));
  return std::make_unique<ModelWorkspace>(stage, model, steps, std::move(opened->network));
}

ModelWorkspace::ModelWorkspace(StageContext& stage, const LoadedModel& model, ModelSteps steps,
                               std::unique_ptr<Network> network)
    : model_(model), network_(std::move(network)), rearranger_(make_on<Rearranger>(stage.queue())) {
  Queue& queue = stage.queue();
  const int batch = stage.batch_size();
  if (steps.takes_images()) {
    preprocessor_ =
        make_on<Preprocessor>(queue, {network_->inputs()[0], model.detector().layout.format});
    preprocess_jobs_.reserve(batch);
  }
  if (steps.gives_objects()) {
    const Detector& detector = model.detector();
    box_decoder_ = make_on<BoxDecoder>(queue, {.head = detector.head_in(network_->outputs()),
                                               .selection = selection_for(detector, stage.facts()),
                                               .class_ids = detector.class_ids,
                                               .batch = batch});
    box_jobs_.reserve(batch);
  }
}

void ModelWorkspace::preprocess(std::span<Sample* const> samples) {
  const Detector& detector = model_.detector();
  preprocess_jobs_.clear();
  for (const Sample* sample : samples) {
    preprocess_jobs_.push_back(
        PreprocessJob::of(required_image(*sample), detector.input, detector.layout.format));
  }
  preprocessor_->enqueue(preprocess_jobs_);
}

void ModelWorkspace::copy_in(std::span<Sample* const> samples, std::span<const TensorSpec> taken) {
  for (int item = 0; item < std::ssize(samples); ++item) {
    for (std::size_t port = 0; port < taken.size(); ++port) {
      rearranger_->enqueue(samples[item]->tensor(taken[port].name),
                           item_of(network_->inputs()[port], item));
    }
  }
}

void ModelWorkspace::decode(std::span<Sample* const> samples, BufferPool& lists) {
  const Detector& detector = model_.detector();
  box_jobs_.clear();
  for (Sample* sample : samples) {
    Buffer& objects = SampleInternals::objects(*sample);
    objects = lists.acquire(ObjectList::bytes_for(detector.options.max_objects));
    box_jobs_.push_back(box_job_for(*sample, detector, objects));
  }
  box_decoder_->enqueue(box_jobs_);
}

void ModelWorkspace::copy_out(std::span<Sample* const> samples, std::span<const TensorSpec> given,
                              std::span<BufferPool* const> pools) {
  for (int item = 0; item < std::ssize(samples); ++item) {
    for (std::size_t port = 0; port < given.size(); ++port) {
      const Tensor result = item_of(network_->outputs()[port], item);
      const DataType type = given[port].type;
      const Tensor copy(pools[port]->acquire(result.shape().elements() * size_of(type)), type,
                        result.shape());
      rearranger_->enqueue(result, copy);
      samples[item]->set_tensor(given[port].name, copy);
    }
  }
}

}  // namespace zerohop::nodes
